from widgets.frame.tour_file import Stop, TourError, read_tour, settings_of

__all__ = ["Stop", "TourError", "read_tour", "settings_of"]
