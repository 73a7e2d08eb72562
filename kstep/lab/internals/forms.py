"""How a page takes a form: whatever is posted, a person's reply is a redirect.

oTree answers a refused form with the page itself, so that a reload or Back would post it again.
"""

from typing import Any
from urllib.parse import urlencode

from otree.api import Page
from otree.constants import back_button
from starlette.datastructures import FormData
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import Message, Receive

from kstep.lab.internals import fields

URLENCODED = (b"content-type", b"application/x-www-form-urlencoded")
BY_SCRIPT = "X-Requested-With"


class FormPage(Page):
    """An oTree page that keeps the reasons for a refusal, and shows them when it is next loaded."""

    receive: Receive

    @property
    def posted(self) -> Any:
        return self._form_data or {}

    def posted_text(self, name: str) -> str:
        return self.posted.get(name, "").strip()[:100]

    async def dispatch(self) -> None:
        if self.scope["method"] != "POST":
            return await super().dispatch()
        request = Request(self.scope, self.receive)
        try:
            entries = await text_entries(request)
        except Exception:  # the multipart parser has no error of its own for a broken body
            return await RedirectResponse(request.url.path, 303)(
                self.scope, self.receive, self.send
            )
        body = urlencode([e for e in entries if e[0] != back_button or self.allow_back_button])

        async def receive() -> Message:
            return {"type": "http.request", "body": body.encode()}

        self.scope["headers"] = [URLENCODED, *self.scope["headers"]]  # the first one counts
        self.receive = receive
        return await super().dispatch()

    def inner_dispatch(self, request: Request) -> Response:
        response: Response = super().inner_dispatch(request)
        # A script can read a redirect only by following it, which would start the next page's time.
        if (
            request.method == "POST"
            and BY_SCRIPT in request.headers
            and response.status_code == 302
        ):
            response.status_code = 204
        return response

    def stay(self) -> Response:
        return self._redirect_to_page_the_user_should_be_on()

    def refuse(self, **reasons: Any) -> Response:
        """Send the person back to this page, where `refusal` gives `reasons`."""
        self.participant.vars["refusal"] = {self._index_in_pages: reasons}
        return self.stay()

    def refusal(self) -> dict[str, Any]:
        """Why this page was last refused; empty if it was not."""
        return self.participant._vars.get("refusal", {}).get(self._index_in_pages, {})

    def must_redirect(self) -> bool:
        """oTree's bots expect its own reply, and never reload."""
        return self._form_data is not None and not self.participant._is_bot

    def get_form(self, instance: Any, formdata: FormData | None = None) -> Any:
        form = super().get_form(instance)
        if formdata is not None:
            fields.fill(form, formdata, by_bot=self.participant._is_bot)
        return form

    def form_invalid(self, form: Any) -> Response:
        if not self.must_redirect():
            return super().form_invalid(form)
        return self.refuse(
            entries=[e for e in self._form_data.multi_items() if e[0] in form.field_names],
            errors={field.name: list(field.errors) for field in form},
            error=form.non_field_error,
        )

    def get_form_or_mockform(self) -> Any:
        form, refusal = super().get_form_or_mockform(), self.refusal()
        if "entries" in refusal:
            fields.fill(form, FormData(refusal["entries"]), by_bot=False)
            form.non_field_error = refusal["error"]
            for field in form:
                field.errors = refusal["errors"].get(field.name, [])
        return form

    def _record_page_completion_time(self) -> None:
        if self.refusal():
            del self.participant.vars["refusal"]
        super()._record_page_completion_time()


async def text_entries(request: Request) -> list[tuple[str, str]]:
    """The form as text that any database stores. A file counts as an empty answer."""
    entries = (await request.form()).multi_items()
    await request.close()
    return [(storable(name), storable(value)) for name, value in entries]


def storable(value: Any) -> str:
    text = value if isinstance(value, str) else ""
    return text.encode(errors="replace").decode().replace("\0", "\N{REPLACEMENT CHARACTER}")
