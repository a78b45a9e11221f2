"""Which model a lesson uses: a published one if it is on the computer, and else a mini."""

from lab.weights.released import is_downloaded


def at_hand(published: str, otherwise: str) -> str:
    """The name `published` if that model needs no download, or else the other. It prints which."""
    if is_downloaded(published):
        print(f"Using {published}, which is on this computer.")
        return published
    print(f"Using {otherwise}, since {published} is not on this computer.")
    return otherwise
