"""Do ahead of a lecture all that is slow or needs a network."""

from collections.abc import Sequence

from apps.catalogue import APPS
from lab.analysis.lexicon import Indexing, lexicon
from lab.analysis.neighbours import unit
from lab.analysis.occurrences import backdrop, vectors_by_group
from lab.analysis.umap_layout import umap_map
from lab.data.gallery import gallery_entry, gallery_words
from lab.errors import LabError
from lab.pretraining.run import Pretraining
from lab.progress import progress_bar, silent
from lab.weights.loading import load
from lab.weights.shipped import shipped_names
from widgets.frame.registry import BERT, GPT_2, OPENED_ON, downloads_needed, label
from widgets.frame.runners import ManualRunner
from widgets.frame.tour_file import Stop, read_tour
from widgets.frame.tour_library import tours
from widgets.tour.stops import open_stop

_INDEXED = (BERT, GPT_2)  # for Polysemy; the apps only read with the others


def prepare(names: Sequence[str]) -> None:
    """With no names, prepare all that the apps and the tours need."""
    stops = {} if names else _all_stops()  # first, so that a mistake in a tour is heard of at once
    entries = [entry for word in gallery_words() if (entry := gallery_entry(word))]
    if not names:
        print(_what_lies_ahead(), flush=True)
        for name in OPENED_ON:
            if name not in _INDEXED:
                print(f"{load(name).name} is ready for use with no network.")
    indexed = names or (*_INDEXED, *shipped_names())
    for number, name in enumerate(indexed, 1):
        print(f"Preparing {label(name)} ({number} of {len(indexed)})", flush=True)
        with progress_bar() as progress:
            model = load(name, progress=progress)
            index = Indexing(model)
            centre = backdrop(model, progress, index.add).mean
            gallery = vectors_by_group(model, [each.uses for each in entries], progress, index.add)
            index.whole(progress)
            lexicon(model.static(), progress=progress)
            for vectors in gallery[:2]:
                umap_map(unit(vectors, centre), progress)
        print(f"{model.name} is ready for use with no network.")
    if not names:
        _compile_word2vec()
        _draw(stops)
        print("The apps and the tours are ready for use with no network.")


def _what_lies_ahead() -> str:
    absent = {name: size for name, size in downloads_needed().items() if name in OPENED_ON}
    fetching = f"Downloading {', '.join(map(label, absent))}: {sum(absent.values()):,} MB. "
    return f"{fetching if absent else ''}The first indexing takes some minutes, and is kept."


def _all_stops() -> dict[str, Stop]:
    """Each app's opening and each tour's stops, by what to call them in a message."""
    stops = {app.view.TITLE: Stop(app.name, "", {}) for app in APPS.values()}
    for name, file in tours().items():
        numbered = enumerate(read_tour(file).stops, 1)
        stops |= {f"Stop {number} of {name}": stop for number, stop in numbered}
    return stops


def _draw(stops: dict[str, Stop]) -> None:
    """Drawing a picture fetches and indexes whatever it needs."""
    drawn = []
    with progress_bar() as progress:
        for done, (called, stop) in enumerate(stops.items()):
            progress("Drawing each app and stop once", done / len(stops))
            try:
                view = open_stop(stop, runner := ManualRunner(interactive=True))
                if (picture := (stop.view, view._wanted.computed())) not in drawn:
                    drawn.append(picture)
                    if stop.view == "transfer":  # its race needs nothing more, and is not kept
                        next(view._compute(view._wanted, silent))
                    else:
                        view._start()
                        runner.run()
                        view.wait()
                view.close()
            except LabError as error:
                raise LabError(f"{called}: {error}") from error


def _compile_word2vec() -> None:
    """numba keeps what it compiles, so the Pretraining app's first word2vec starts at once."""
    for _ in Pretraining("word2vec", "demo-corpus", size="tiny", steps=1).events():
        pass
