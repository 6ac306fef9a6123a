"""The units that a rewrite must not change, with their spellings in English and Chinese."""

import re
from collections import defaultdict

# Each line is one unit. A spelling on two lines can mean either.
SPELLINGS = """
% percent per·cent pct percentage·point 百分之 个百分点 百分点 成 折
‰ per·mille 千分之
nm nanometre nanometer 纳米
μm um micrometre micrometer micron 微米
mm millimetre millimeter 毫米
cm centimetre centimeter 厘米 公分
m metre meter 米 公尺
km kilometre kilometer 公里 千米
inch inches 英寸
ft foot feet 英尺
yd yard 码
mi mile 英里
m² sq·m square·metre square·meter 平方米 平米
km² sq·km square·kilometre square·kilometer 平方公里 平方千米
mm² square·millimetre square·millimeter 平方毫米
cm² square·centimetre square·centimeter 平方厘米
ft² sq·ft square·foot square·feet 平方英尺
ha hectare 公顷
acre 英亩
亩 mu
m³ cubic·metre cubic·meter 立方米
ml cc cm³ millilitre milliliter cubic·centimetre cubic·centimeter 毫升 立方厘米
l litre liter 升 公升
gal gallon 加仑
tsp teaspoon 茶匙 小勺
tbsp tablespoon 汤匙 大勺
μg ug mcg microgram 微克
mg milligram 毫克
g gram gramme 克
kg kilo kilogram kilogramme 千克 公斤
斤 jin catty catties
t ton tonne metric·ton 吨
oz ounce 盎司
lb pound 磅
ms millisecond 毫秒
s sec second seconds 秒
min minute 分钟 分
h hr hour 小时 个小时 钟头
day 天 日
week wk 周 星期 个星期
month mo 个月 月
yr year 年 岁 周年
°c degree celsius centigrade degree·celsius degrees·celsius 摄氏度 度
°f degree fahrenheit degree·fahrenheit degrees·fahrenheit 华氏度
° degree 度
km/h kph kmh km kilometre kilometer 公里 千米
mph mile 英里
rpm r/min revolution 转
mv millivolt 毫伏
v volt 伏
kv kilovolt 千伏
ma milliamp milliampere 毫安
A amp ampere 安培 安
mah milliamp·hour milliampere·hour 毫安时
w watt 瓦
kw kilowatt 千瓦
mW mw milliwatt 毫瓦
MW mw megawatt 兆瓦
gw gigawatt 吉瓦
wh watt·hour 瓦时
kwh kilowatt·hour 千瓦时 度
mwh megawatt·hour 兆瓦时
hp horsepower 马力
kj kilojoule 千焦
kcal cal calorie kilocalorie 千卡 大卡 卡路里
hz hertz 赫兹 赫
khz kilohertz 千赫
mhz megahertz 兆赫
ghz gigahertz 吉赫
pa pascal 帕
kpa kilopascal 千帕
mpa megapascal 兆帕
bar 巴
psi
ppm
ppb
mmhg 毫米汞柱
db decibel 分贝
kb kib kilobyte 千字节
mb mib megabyte 兆字节 兆
gb gib gigabyte g 吉字节
tb tib terabyte t 太字节
$ usd dollar us·dollar 美元 美金 港元 港币 澳元 加元
€ eur euro 欧元
£ gbp pound 英镑
¥ rmb cny yuan renminbi 元 人民币 块钱
¥ jpy yen 日元
"""
LINES = [
    [each.replace("·", " ") for each in line.split()] for line in SPELLINGS.strip().split("\n")
]
MEANINGS: dict[str, set[int]] = defaultdict(set)
for _number, _line in enumerate(LINES):
    for _spelling in _line:
        MEANINGS[_spelling].add(_number)
# A source often leaves these unsaid, as in "aged 45" or "in 2020".
OFTEN_UNSAID = MEANINGS["年"] | MEANINGS["月"] | MEANINGS["日"] | MEANINGS["分"] | MEANINGS["度"]
TEMPERATURES = MEANINGS["°c"] | MEANINGS["°f"]
TIMES = {line for each in ("ms", "s", "min", "h", "day", "week") for line in MEANINGS[each]}
# These are as often a part of another word or phrase. They count in a source, but not in a rewrite.
DOUBTFUL = {*"成折分码转安赫帕巴兆周日月", "s", "t", "bar", "um", "mu", "revolution", "second"}


def _pattern(spelling: str) -> str:
    if spelling != spelling.lower():
        return f"(?-i:{spelling})(?![a-z:])"
    plural = "s?" * (len(spelling) > 1 and spelling.isascii())
    is_word = re.search("[a-z]$", spelling)
    return re.escape(spelling).replace(r"\ ", "[ -]") + (f"{plural}(?![a-z²³])" if is_word else "")


UNIT = "|".join(map(_pattern, sorted(MEANINGS, key=len, reverse=True)))


def spelling_of(written: str) -> str:
    """What `UNIT` has matched, as it is listed."""
    plain = written if written in MEANINGS else written.lower().replace("-", " ")
    return plain if plain in MEANINGS else plain.removesuffix("s")
