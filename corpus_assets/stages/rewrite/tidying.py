"""Takes the model's own remarks and wrapping off a reply. What the source says too is left."""

import re

from corpus_assets.llm.rubric import unfenced

# A remark names the task. Without that, "Here are the steps:" may be the text's own.
TASK = (
    r"(?:re-?writ|rewrote|rephras|paraphras|restat|reformat|revised|translat|FAQ"
    r"|Q ?(?:&|and) ?A|questions?[- ]and[- ]answers?|textbook|as (?:you )?requested|you asked"
    r"|(?:the|your|this|provided|given) (?:text|document|passage|article)\b)"
)
TASK_ZH = (
    r"(?:改写|改寫|重写|重寫|翻译|翻譯|译文|譯文|问答|問答|教材|教科书|课文|整理|原文"
    r"|您的要求)"
)
ASSENT = r"(?:(?:sure(?: thing)?|certainly|of course|okay|ok|absolutely|alright|no problem)[,.!] *)"
ASSENT_ZH = r"(?:(?:好的|当然可以|当然|當然|没问题|可以)[，,。！!] *)"
HERE = (
    r"(?:here(?:['’]s| is| are| you go)|below(?: is| are)|the following (?:is|are)"
    r"|I(?:['’]ve| have|['’]ll| will| can))\b"
)
HERE_ZH = r"(?:以下|下面|这是|這是|现将|我已|我将|我来|根据您|按照您)"
END = r"(?:[:：]|[.!。！][*_ ]*(?=\n))"
PREAMBLE = re.compile(
    rf"[*_# ]*(?:{ASSENT}?{HERE}[^\n:：]{{0,120}}?{TASK}[^\n:：]{{0,160}}?{END}"
    rf"|{ASSENT_ZH}?{HERE_ZH}[^\n:：]{{0,50}}?{TASK_ZH}[^\n:：]{{0,60}}?{END}"
    rf"|(?:{ASSENT}{HERE}|{ASSENT_ZH}{HERE_ZH})[^\n:：]{{0,160}}?{END}"
    rf"|(?:{ASSENT}|{ASSENT_ZH})(?=\n)"
    rf"|based on the (?:\w+ )?(?:document|text|passage)[^\n:]{{0,20}}, {HERE}[^\n:]{{0,160}}?{END}"
    r"|(?:(?:rewritten|translated|revised|rephrased|paraphrased) (?:text|document|version|passage)"
    r"|rewrite|translation|(?:改写|翻译)(?:后的?)?(?:如下|结果|内容|文本|版本)(?:如下)?|译文(?:如下)?)"
    r"[*_ ]*(?:[:：]|(?=\n)))[*_]*\s*(?:[-*_]{3,}\s*\n)?",
    re.IGNORECASE,
)
CLOSING = re.compile(
    r"[*_( ]*(?:(?:I )?hope (?:this|that|these) (?:\w+ ){0,3}(?:helps?|helpful|meets)"
    r"|(?:please )?(?:let me know|feel free to (?:ask|let me know)) if you(?:['’]d| would)? "
    r"(?:need|like|want|have) (?:me |any |more |further |additional |anything )"
    r"|note: (?:I|this (?:rewrite|translation|version))\b|（?注[：:][^\n]{0,20}(?:改写|翻译)"
    r"|would you like me to|希望(?:以上|这|這|上述|对|對)[^\n]{0,30}(?:帮助|幫助|要求|需求)"
    r"|如(?:果)?(?:您|你)?(?:还)?(?:需要?|有)[^\n]{0,30}(?:告诉我|告訴我))[^\n]{0,200}",
    re.IGNORECASE,
)
# Small models imitate the tags around the document, under any name.
TAG = re.compile(r"</? ?(?:document-[0-9a-f]{0,16}|[a-z]+-[0-9a-f]{8,16})>")
TURN_END = re.compile(r"<[|｜][^<>\s]{1,30}[|｜]>|<end_of_turn>")
WRAPPED = re.compile(r"```(?:markdown|md|text)?\n(.*)\n```", re.DOTALL)


def tidied(reply: str, source: str) -> str:
    text = reply if "</think>" in source else reply.rpartition("</think>")[2]
    text = TAG.sub(lambda tag: tag[0] * (tag[0] in source), text)
    if end := next((each for each in TURN_END.finditer(text) if each[0] not in source), None):
        text = text[: end.start()]
    text = unfenced(text, source).strip()
    # These look at the source's form and not its words, since it may be in another language.
    if not PREAMBLE.match(source):
        while remark := PREAMBLE.match(text):
            text = text[remark.end() :]
    if not CLOSING.search(source):
        while "\n" in text and CLOSING.fullmatch(text.rpartition("\n")[2]):
            text = re.sub(r"\n[-*_]{3,}$", "", text.rpartition("\n")[0].rstrip()).rstrip()
    if "```" not in source and (inner := WRAPPED.fullmatch(text)) and "```" not in inner[1]:
        text = inner[1]
    return text.strip()
