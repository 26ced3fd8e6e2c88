"""A stand-in for an OpenAI-compatible server. Its replies are made from the first word of each article."""

import json
import re
import threading
import time
from collections import Counter

TOKENS_PER_REPLY = 100


def completion(content, finish_reason="stop"):
    content = content if isinstance(content, str | None) else json.dumps(content)
    choice = {"message": {"role": "assistant", "content": content}, "finish_reason": finish_reason}
    return 200, {"choices": [choice], "usage": {"total_tokens": TOKENS_PER_REPLY}}


def good_reply(topic, shape):
    turns = [{"user": f"Tell me of {topic}.", "assistant": "Gladly."}, {"user": "More?", "assistant": "That is all."}]
    return {
        "Instruction": {"instruction": f"What is {topic}?", "answer": f"{topic} is a chip."},
        "Summary": {"summary": f"{topic} is out."},
        "Dialogue": {"turns": turns},
        "Entities": {"entities": [{"name": topic, "type": "Product"}, {"name": "Invented", "type": "person"}]},
        "Judgement": {"score": 5},
    }.get(shape, "reward:1.5")


class Model:
    def __init__(self):
        self.address = None
        self.scripts = {}
        """By topic, or by topic and shape: the responses to give before good ones. `None` stands for every topic."""
        self.refused = ()
        """The fields that it does not take, as a reasoning model."""
        self.requests, self.keys, self.times = [], set(), []
        self.served = Counter()
        self.delay = self.busy = self.busiest = 0
        self._lock = threading.Lock()

    def __call__(self, method, path, headers, body):
        if path != "/v1/chat/completions":
            return 404, {"error": "no such route"}
        request = json.loads(body)
        for name in (name for name in self.refused if name in request):
            said = f"Unsupported parameter: '{name}' is not supported with this model."
            return 400, {"error": {"message": said, "param": name, "code": "unsupported_parameter"}}
        topic = re.search(r"(?:<article>\n|\n\n)(\w+)|$", request["messages"][0]["content"])[1]
        shape = request.get("response_format", {}).get("json_schema", {}).get("name")
        with self._lock:
            self.requests.append(request)
            self.keys.add(headers["Authorization"])
            self.times.append(time.monotonic())
            self.busy += 1
            self.busiest = max(self.busiest, self.busy)
            script = self.scripts.get((topic, shape)) or self.scripts.get(topic) or self.scripts.get(None)
            response = script.pop(0) if script else completion(good_reply(topic, shape))
            self.served[topic, shape] += response[0] == 200
        time.sleep(self.delay)
        with self._lock:
            self.busy -= 1
        return response
