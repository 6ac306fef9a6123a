"""What a column's name says about it."""

import re

BODY = ("text", "content", "body", "正文", "内容", "html")
# The parts of an exchange, in the order in which they are read. A name matches by any of its words.
ROLES = {
    "context": r"context|passage|background|history|材料|背景",
    "title": r"title|subject|标题|標題",
    "question": r"questions?|query|prompt|instruction|input|problem|ask|q"
    r"|问|問|.*(问题|問題|提问|题目|题干).*",
    "choices": r"choices|options|选项",
    "body": "|".join(BODY),
    "reasoning": r"reasoning|rationale|cot|thinking",
    "answer": r"answers?|response|output|completion|solution|reply|chosen|a"
    r"|答|.*(答案|回答|回复|答复).*",
    "explanation": r"explanation|analysis|解析",
}
# `question_id` and `answer_count` say something about a text, and are no part of it.
ABOUT = re.compile(
    r"(^|_)(ids?|type|count|score|url|date|time|at|by|tokens|length|start|index|model|rejected)(_|$)"
    r"|(编号|类型|分类|时间|日期|人|者|数)$"
)
# Columns that are neither text nor carried. Their values alone do not give them away.
SECRET = re.compile(
    r"(^|_)(pass(word|wd|phrase)?|pwd|secrets?|credentials?|cookies?|token$"
    r"|(api|private|access|secret)_?keys?)(_|$)|密码|密碼|密钥|口令"
)
PERSONAL = re.compile(
    r"(^|_)((first|last|full|real|user|customer|patient|employee|contact)_?name|e?_?mail|phone"
    r"|mobile|tel|address|ip|ssn|passport|birthday|birth|iban|(card|account)_(no|number))(_|$)"
    r"|^(from|sender)$|姓名|住址|(?<![网页接源文])地址|电话|電話|手机号|邮箱|身份证|证件|卡号|账号|帐号|生日|联系"
)


def private_kind(name: str) -> str | None:
    if SECRET.search(_words(name)):
        return "secrets"
    return "personal details" if PERSONAL.search(_words(name)) and not role_of(name) else None


def _words(name: str) -> str:
    return re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", "_", name).lower()


def is_about(name: str) -> bool:
    return bool(ABOUT.search(_words(name)))


def role_of(name: str) -> str | None:
    words = _words(name)
    # One letter stands for a question or an answer only where it is the whole name.
    candidates = [words, *(word for word in words.split("_") if len(word) > 1)]
    found = (role for role, known in ROLES.items() for w in candidates if re.fullmatch(known, w))
    # `answer_text` is an answer, and `raw_content` is no part of an exchange.
    role = next((role for role in found if role != "body" or words in BODY), None)
    return None if is_about(name) else role
