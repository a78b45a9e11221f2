"""The peer of the Polysemy page, as one would usually write it: transformers, scikit-learn's PCA
and FigureWidget. It has the same model and sentences, and does less: no other words, no trails and
no exports.

It has the quick options that those libraries document: fused attention, no pooler, inference mode,
batches of similar length, and batched updates of the figure. Like our page, it keeps the vectors of
the gallery's sentences on disk.
"""

from pathlib import Path

import ipywidgets
import numpy as np
import plotly.graph_objects as go
import torch
from scipy.linalg import orthogonal_procrustes
from sklearn.decomposition import PCA
from transformers import AutoModel, AutoTokenizer

from lab.data.gallery import gallery_entry

NEAREST = 8


def page(name, typed=""):
    tokenizer = AutoTokenizer.from_pretrained(name, local_files_only=True)
    model = AutoModel.from_pretrained(
        name, local_files_only=True, attn_implementation="sdpa", add_pooling_layer=False
    )
    uses = gallery_entry("play").uses
    texts, senses = [use.text for use in uses], np.unique([u.sense for u in uses], True, True)[2]
    play = tokenizer.convert_tokens_to_ids("play")

    @torch.inference_mode()
    def read(sentences):
        batch = tokenizer(sentences, padding=True, return_tensors="pt")
        states = torch.stack(model(**batch, output_hidden_states=True).hidden_states)
        places = (batch.input_ids == play).int().argmax(dim=1)
        vectors = states[:, torch.arange(len(sentences)), places]
        return torch.nn.functional.normalize(vectors, dim=-1).numpy()

    if not (kept := Path("vectors.npy")).exists():
        by_length = np.argsort([len(text) for text in texts])
        batches = [read([texts[i] for i in part]) for part in np.array_split(by_length, 4)]
        np.save(kept, np.concatenate(batches, axis=1)[:, np.argsort(by_length)])
    vectors = np.load(kept, mmap_mode="r")

    fits = [PCA(2, random_state=0).fit(layer) for layer in vectors]
    turns, maps = [], []
    for fit, layer in zip(fits[::-1], vectors[::-1], strict=True):
        flat = fit.transform(layer)
        turns.insert(0, orthogonal_procrustes(flat, maps[0])[0] if maps else np.eye(2))
        maps.insert(0, flat @ turns[0])

    nearest = [(each @ each.T - 2 * np.eye(len(texts))).argmax(axis=1) for each in vectors]
    curve = go.FigureWidget(go.Scatter(y=[(senses[each] == senses).mean() for each in nearest]))
    points = go.Scatter(mode="markers", marker_color=senses, text=texts)
    figure = go.FigureWidget([points, go.Scatter(mode="markers", marker_size=14)])
    slider = ipywidgets.IntSlider(min(9, len(maps) - 1), min=0, max=len(maps) - 1)
    box = ipywidgets.Text(placeholder="Your sentence", continuous_update=False)
    answer = ipywidgets.Label()

    def scrub(_=None):
        with figure.batch_update():
            figure.data[0].update(x=maps[slider.value][:, 0], y=maps[slider.value][:, 1])

    def add(change):
        layer = slider.value
        vector = read([change.new])[layer]
        x, y = fits[layer].transform(vector)[0] @ turns[layer]
        with figure.batch_update():
            figure.data[1].update(x=[x], y=[y])
        order = np.argsort(-vectors[layer] @ vector[0])[:NEAREST]
        answer.value = f"Near “{change.new}”: {' '.join(texts[index] for index in order)}"

    scrub()
    slider.observe(scrub, "value")
    box.observe(add, "value")
    box.value = typed
    return ipywidgets.VBox([box, answer, slider, ipywidgets.HBox([figure, curve])])
