from widgets.frame.tour_library import SHIPPED, find_tour, tours, tours_in

__all__ = ["SHIPPED", "find_tour", "tours", "tours_in"]
