"""`redact` masks personal details, and nothing that only looks like them. All are made up."""

import time

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corpus_assets.core.errors import CorpusError
from corpus_assets.text.personal import masked

# No district has the code 119999.
IDENTITY = "119999190001010011"
# Documentation addresses stay, so these have to be public. Nothing connects to them.
IPV4, IPV6 = "123.45.67.89", "2a0f:1234:5678::9a"

# What is masked stands between « and ».
PERSONAL = {
    "[EMAIL]": [
        "Write to «a.b+c@mail.example.com».",
        "邮箱«li_si@example.org»，谢谢",
        "«ｌｉ＠ｅｘａｍｐｌｅ．ｃｏｍ»",
        "see...«o'neil@example.net»",
        "«13800138000@example.com»",
        "邮箱：«li#example.com»，邮箱：«li @ example。com»",
        "«li\\_si@example.org», mailto:«li%40example.org», «li&#64;example.org»",
        "«{ann, bob}@cs.example.edu», «li@example.org».Next",
        'author = "«li@example.studio»"; «li@example.com»(李四); «li@example.org»:secret',
    ],
    "[PHONE]": [
        "请联系«13800138000»王先生",
        "«138-0013-8000»或«138 0013 8000»",
        "«+86 138 0013 8000», «8613800138000»/«(+86)13800138000»",
        "«１３８００１３８０００»",
        "办公室«010-55550100»、«55550101»（白）、«55550102»。",
        "«（0571）5555 0100»，«0571—5550100»，«+86-10-55550100»",
        "«400-555-0100» «800-555-0100»，热线：«400 555 0100»",
        "«(202) 555-0142», «202.555.0142» or «+1 202 555 0142».",
        "«+44 20 7946 0958», «+33 1 99 00 12 34», «0044-20-79460958»",
        "<td>电话</td><td>«55550100»</td>",
        "Call us at «555-0142»",
        "电话：«13800138000» 万先生",
        "«13800138000»万女士",
        "1.«13800138000» 2.«13900139000»",
        "电话\t«55550100»",
        "Tel:\r\n\r\n«555 0100»\n55550101",
        '```\nphone = «13800138000»\nsend("«13800138000»")\n```',
    ],
    "[IP]": [
        f"来自«{IPV4}»的请求",
        f"http://«{IPV4}»:8080/",
        "DNS: «5.2.1.3» and «5.2.1.4».",
        f"from «{IPV6}»: refused, [«{IPV6}»]:443",
    ],
    "[ID]": [f"身份证号«{IDENTITY}»。", "«119999 19000101 002x»"],
}
INNOCENT = [
    "GB/T 18487.1—2023、GB 50016-2014、ISO 8601:2004、IEC 61851-21-2:2018",
    "5.2.1.3",
    "Chrome 114.0.57.90",
    "Speeds (rpm) 150 1250 1850, load 150 1600 2500, 尺寸 200-300-4000",
    "5.2.1.3 IP 地址的设置\n## 12.10.3.45 绝缘",
    "IP 防护等级见 5.2.1.3、第45.2.1.3条 and clause 101.2.1.3, 3.1.3.2.19",
    "version 96.1.2.3, v72.1.0.45, Chrome/120.0.99.1",
    "2024-03-15 12:30:45, 20240315123045, 2008-2009, 电话：2024-03-15",
    "ISBN 978-7-5555-0100-1, 9787555501001, ISBN 0305550100",
    "¥13800138000, 13800138000元, $1,380,013,800, 0.13800138000, +12.3456789012",
    "| 400 | 800 | 1600 |\n400 800 1600\n100 150 2000 2500 3000",
    "200-300-1500 mm, +1 000 000 000 0, 15000000000, 订单号：13800138000",
    "192.168.1.1 10.0.0.8 127.0.0.1 255.255.255.0 128.0.0.0 203.0.113.7 224.0.0.251 300.1.1.1",
    "::1 fe80::1 2001:db8::1 a[2000::2] 00:1a:2b:3c:4d:5e",
    "119999190001010016 119999190013010019",
    "logo@2x.png, @someone, 3 @ 4.50, images/08675550100bd21.jpg",
    "doi:10.1016/j.cell.2015.05.001, https://doi.org/10.1007/s00521-019-04160-6",
    "Take 250-500-1000 mg, or 200-400-1200",
    "y = W@x.flatten() + A@self.bias, git@example.org:team/tool, getty@tty1.service",
    "Install driver 31.0.101.4502 or 27.20.100.87; pkg==45.2.100.87",
    "2^34 = 17179869184, 7^12 = 13841287201, $x^2 - 13800138000$, ratio 1.13800138000",
    "产值13800138000万元, https://example.org/status/13800138000/photo",
    "",
]


def mask(text):
    return masked(pl.Series([text], dtype=pl.String))[0]


@pytest.mark.parametrize(
    ("placeholder", "marked"), [(key, each) for key, texts in PERSONAL.items() for each in texts]
)
def test_personal_details_are_masked_whole(placeholder, marked):
    parts = marked.replace("»", "«").split("«")
    assert mask("".join(parts)) == placeholder.join(parts[::2])


@pytest.mark.parametrize("text", [*INNOCENT, None])
def test_other_numbers_stay(text):
    assert mask(text) == text


FRAGMENTS = ["13800138000", "010-55550100", "a@example.com", IDENTITY, IPV4, IPV6, "5.2.1.3"]
FRAGMENTS += ["电话", "IP", "见", "元", "55550100", "+86", *"-.@:、 \n1a（"]


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(st.lists(st.sampled_from(FRAGMENTS), max_size=8).map("".join), max_size=8))
def test_masking_twice_changes_nothing(texts):
    once = masked(pl.Series(texts, dtype=pl.String))
    assert masked(once).to_list() == once.to_list()


@pytest.mark.parametrize("unit", ["1", "1 ", "1.", "a", "a@", "a.", "(", "2abc:", "电话"])
def test_long_runs_take_linear_time(unit):
    start = time.process_time()
    mask(unit * 50_000 + "@ 1234567")
    assert time.process_time() - start < 3


def test_the_stage_edits_the_text_and_each_kind_is_counted(project):
    details = ["li@example.com", "13800138000", "010-55550100", IPV4, IDENTITY]
    project.write("data/a.jsonl", ["名单\n" + "，".join(details) + "\n完", "见 5.2.1.3"])
    project.recipe("redact", exports=["parquet"]).build()
    assert project.texts == ["名单\n[EMAIL]，[PHONE]，[PHONE]，[IP]，[ID]\n完", "见 5.2.1.3"]
    counts = project.manifest("redact").counts
    assert counts.changed == 1
    assert counts.tallies == {
        "masked_email": 1,
        "masked_phone": 2,
        "masked_ip": 1,
        "masked_id_number": 1,
    }


def test_kinds_choose_what_is_masked(project):
    project.write("data/a.jsonl", ["li@example.com 13800138000"])
    assert project.recipe({"redact": {"kinds": "email"}}).build().texts == ["[EMAIL] 13800138000"]
    assert project.recipe({"redact": {"kinds": "phone"}}).build().texts == [
        "li@example.com [PHONE]"
    ]
    with pytest.raises(CorpusError, match="Did you mean `email`"):
        project.recipe({"redact": {"kinds": ["emails"]}}).pipeline()
