"""Makes the stand-in server rewrite."""

from corpus_assets_tests.fake_vllm import completion


def rewriting(vllm, rewrite=lambda text: f"Put simply, {text}"):
    """`rewrite` is given the text without its tags. It returns a text, or a whole reply."""

    def answer(message):
        reply = rewrite(message.partition("\n")[2].rpartition("\n")[0])
        return completion(reply) if isinstance(reply, str) else reply

    vllm.needs_schema, vllm.answer = False, answer
    return lambda **settings: {"rewrite": {"style": "textbook", "url": vllm.url} | settings}
