import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corpus_assets.stages.truncate import cut


@pytest.mark.parametrize(
    ("text", "limit", "expected"),
    [
        ("The pump runs well. It was checked today.", 24, "The pump runs well."),
        ("The pump runs well. It was checked today.", 19, "The pump runs well."),
        ('He said "it runs well." Then he left the room.', 28, 'He said "it runs well."'),
        ("The seal was fitted by Dr. Who knows which one", 31, "The seal was fitted by Dr. Who"),
        ("The ratio comes close to 3.14159 in the end", 27, "The ratio comes close to"),
        ("Yes. The rest of this has no ending anywhere near", 30, "Yes. The rest of this has no"),
        ("他说：“水泵运转正常。”随后离开了机房。", 15, "他说：“水泵运转正常。”"),
        ("The pump runs well.It was checked today.", 24, "The pump runs well."),
        ("水泵每月检查一次密封圈", 4, "水泵每月"),
        ("x" * 50, 10, "x" * 10),
    ],
)
def test_where_a_text_is_cut(text, limit, expected):
    assert cut(text, limit) == expected


@settings(derandomize=True, deadline=None)
@given(st.text('aB.。 \n"”', min_size=41), st.integers(1, 40))
def test_a_cut_is_a_prefix_near_the_limit(text, limit):
    assert text.startswith(head := cut(text, limit))
    assert max(1, int(0.7 * limit)) <= len(head) <= limit


def test_only_the_named_partitions_are_cut_and_counted(project):
    project.write("data/english/a.jsonl", ["Short.", "A first one. A second one."])
    project.write("data/chinese/a.jsonl", ["水泵每月检查一次密封圈。" * 3])
    stage = {"truncate": {"max_chars": 15, "only": {"language": "english"}}}
    project.recipe(stage, sources=["data/{language}/*"], languages=["english", "chinese"]).build()
    assert project.texts == ["Short.", "A first one.", "水泵每月检查一次密封圈。" * 3]
    counts = project.manifest("truncate").counts
    assert (counts.changed, counts.chars_in, counts.chars_out) == (1, 32, 18)
