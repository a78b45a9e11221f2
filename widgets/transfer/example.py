"""The recorded example of What changed: `python -m widgets.transfer.example` writes it.

It is a published model, so anyone can download it and click through to its heads and words.
"""

from pathlib import Path

from widgets.frame.packing import to_gzipped_json

FILE = Path(__file__).with_suffix(".json.gz")
PARENT, MODEL = "google-bert/bert-base-cased", "dslim/bert-base-NER"
MEGABYTES = {PARENT: 436, MODEL: 433}


def record() -> None:
    from lab.progress import progress_bar
    from widgets.frame.registry import Registry, load
    from widgets.transfer import changes
    from widgets.transfer.own_data import own_rows

    with progress_bar() as progress:
        parent, model = load(PARENT, progress), load(MODEL, progress)
        data, has_labels, _ = own_rows(model, Registry(), progress)
        found = changes.picture(parent, model, data.held, progress)
    found |= {"isLabelled": has_labels, "recordedBy": f"python -m {__spec__.name}"}
    credit = f"{MODEL} is a published model that finds names. {data.credit}"
    FILE.write_bytes(to_gzipped_json(found | {"credit": credit}))


if __name__ == "__main__":
    record()
