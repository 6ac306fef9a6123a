"""Seeded texts on two subjects, in each language."""

import random

WORDS = {
    "english": {
        None: [
            "the",
            "of",
            "and",
            "a",
            "is",
            "in",
            "it",
            "with",
            "for",
            "this",
            "that",
            "can",
            "will",
            "was",
            "they",
            "from",
        ],
        "engines": [
            "piston",
            "valve",
            "torque",
            "crankshaft",
            "cylinder",
            "gasket",
            "clutch",
            "turbo",
            "exhaust",
        ],
        "baking": ["flour", "yeast", "dough", "oven", "butter", "crust", "knead", "sugar", "loaf"],
    },
    "chinese": {
        None: [
            "我们",
            "可以",
            "这个",
            "需要",
            "已经",
            "因为",
            "所以",
            "然后",
            "一般",
            "非常",
            "时候",
            "问题",
        ],
        "engines": ["发动机", "气缸", "扭矩", "曲轴", "离合器", "涡轮", "排气", "机油", "变速箱"],
        "baking": ["面粉", "酵母", "面团", "烤箱", "黄油", "发酵", "揉面", "白糖", "面包"],
    },
}


def about(subject, seed, language="english", words=80):
    rng, lists = random.Random(f"{subject} {seed}"), WORDS[language]
    drawn = [rng.choice(lists[subject if rng.random() < 0.3 else None]) for _ in range(words)]
    return " ".join(drawn) + "." if language == "english" else "".join(drawn) + "。"


def mixed(language="english", engines=10, baking=30):
    sizes = {"engines": engines, "baking": baking}
    return [
        {"id": f"{subject}-{language}-{n}", "text": about(subject, n, language, 40 + 30 * (n % 9))}
        for subject, size in sizes.items()
        for n in range(size)
    ]
