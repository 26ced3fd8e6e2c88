"""Why a file was not fetched. Each name here is a reason in the ledger."""

from techpulse_curation.store.ledger import UNANSWERED

BAD_URL = "bad_url"
HTTP_ERROR = "http_error"
OPT_OUT = "opt_out"
PRIVATE_ADDRESS = "private_address"
ROBOTS_TXT = "robots_txt"
TOO_LARGE = "too_large"
UNREACHABLE = "unreachable"


class FetchFailure(Exception):
    """Its detail goes into the ledger. So it may name a host, but no more of an address, which may hold a secret."""

    def __init__(self, reason: str, detail: str) -> None:
        super().__init__(reason, detail)
        self.reason, self.detail = reason, detail

    @property
    def may_pass(self) -> bool:
        return self.reason == UNANSWERED


class NoAnswer(FetchFailure):
    """A failure that may pass."""

    def __init__(self, detail: str) -> None:
        super().__init__(UNANSWERED, detail)


class OutOfTime(NoAnswer):
    """The file has had all its time, so this run does not ask for it again."""
