"""The examples in the view's menus. Each is a set of settings; the texts are model-written."""

from typing import Any

Presets = dict[str, dict[str, Any]]

SENTENCES: Presets = {
    "Context helps": {
        "given": "The orchestra played its last chord.",
        "text": "The conductor turned and bowed to the audience.",
    },
    "Context misleads": {
        "given": "She put the cake in the oven and set the timer.",
        "text": "The stock market fell sharply on Monday.",
    },
    "Word order": {"given": "", "text": "The to bowed and turned conductor audience the."},
    "Agreement": {"given": "", "text": "The keys to the old cabinet are on the table."},
    "Copying": {
        "given": "Purple tractors whisper about soup.",
        "text": "Purple tractors whisper about soup.",
    },
}

_ARTICLE = (
    "The town library will stay open until midnight during the exam season, the council said on "
    "Monday. Students had complained for years that there was nowhere quiet to work in the "
    "evening, and more than two thousand of them signed a petition in March. The longer hours "
    "begin next week and will be paid for by a gift from a former student. If the rooms are well "
    "used, the council may keep the library open late all year."
)
PROMPTS: Presets = {
    "A story": {"prompt": "When the lecture ended, the students"},
    "A fact": {"prompt": "The largest planet in the solar system is"},
    # GPT-2's paper asks for summaries in this way, and draws from the two likeliest tokens.
    "A summary": {
        "prompt": f"{_ARTICLE}\nTL;DR:",
        "method": "sample",
        "temperature": 1.0,
        "top_k": 2,
        "top_p": 1.0,
    },
    "A few-shot prompt": {
        "prompt": "Japan => Tokyo\nKenya => Nairobi\nItaly =>",
        "method": "greedy",
    },
}

_TRANSLATE = "Translate English to French:"
_FULL = {"draws": 3, "most_shots": 8}
_SHORT = {"draws": 2, "most_shots": 4}  # for long items, which take longer to read
TASKS: Presets = {
    "translation": {
        "source": "demo-translation",
        "description": _TRANSLATE,
        "template": "{text} => {answer}",
        "items": 40,
        **_FULL,
    },
    "last word": {
        "source": "demo-last-word",
        "description": "",
        "template": "{text} {answer}",
        "items": 20,
        **_SHORT,
    },
    "cloze": {
        "source": "demo-last-word",
        "description": "Fill in the blank:",
        "template": "{text} ____. => {answer}",
        "items": 20,
        **_SHORT,
    },
    "endings": {
        "source": "demo-endings",
        "description": "",
        "template": "{text} {answer}",
        "items": 20,
        **_SHORT,
    },
    "sentiment": {
        "source": "demo-sentiment",
        "description": "Say whether each review is positive or negative.",
        "template": "Review: {text}\nSentiment: {answer}",
        "items": 20,
        **_FULL,
    },
}

DESCRIPTIONS = {"en-fr-words": _TRANSLATE, "demo-translation": _TRANSLATE}
