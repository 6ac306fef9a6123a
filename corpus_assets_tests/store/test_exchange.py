import numpy as np
import polars as pl
import pytest

from corpus_assets.core.errors import CorpusError
from corpus_assets.store.exchange import WEIGHT, Exchange


@pytest.mark.parametrize("count", [1, 3, 4, 10, 28, 500])
def test_each_bucket_gets_its_rows_in_order_in_any_number_of_passes(tmp_path, count):
    exchange, rng = Exchange(tmp_path, most_parts=3, part_bytes=2000), np.random.default_rng(count)
    table = pl.DataFrame({"to": rng.integers(count, size=200), WEIGHT: range(200)})
    table = table.with_columns(text=pl.format("第{}行", WEIGHT))
    senders = [*table.iter_slices(70), table.clear()]
    parcels = [exchange.send(rows, rows["to"].to_numpy(), count) for rows in senders]
    assert max(map(len, parcels)) <= 3
    mails = exchange.sort_out(parcels, count, map)
    assert len(mails) == count
    for bucket, mail in enumerate(mails):
        mine = table.filter(to=bucket)
        assert mail.read(table.schema).equals(mine) and mail.weight == mine[WEIGHT].sum()
    exchange.discard(mails)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "harm", [lambda path: path.unlink(), lambda path: path.write_text("x" * 999)]
)
def test_a_lost_or_damaged_file_is_an_error(tmp_path, harm):
    exchange = Exchange(tmp_path, 3, 2000)
    mail = exchange.collect([exchange.send(pl.DataFrame({"a": [1]}))])
    harm(next(tmp_path.iterdir()))
    with pytest.raises(CorpusError, match="missing or damaged"):
        mail.read()


@pytest.mark.parametrize("is_shared", [False, True])
def test_taken_rows_are_freed_unless_a_cluster_may_need_them_again(tmp_path, is_shared):
    exchange, table = Exchange(tmp_path, 3, 2000, is_shared), pl.DataFrame({"a": [0, 1]})
    first, second = exchange.sort_out([exchange.send(table, np.arange(2), 2)], 2, map)
    assert first.take().equals(table[:1]) and second.read().equals(table[1:])
    assert len(list(tmp_path.iterdir())) == 1 + is_shared
