"""The [web] section of the configuration."""

from typing import Self

from pydantic import Field, model_validator

from devices.settings import File, Host, Port, Section

EVERY_ADDRESS = ("0.0.0.0", "::")


class WebSettings(Section):
    enabled: bool = Field(default=True, description="Serve the web page")
    host: Host = Field(default="127.0.0.1", description="The address to listen on; 0.0.0.0 lets phones in")
    port: Port = Field(default=8470, description="The port to listen on")
    hostnames: tuple[Host, ...] = Field(default=(), description="Further names under which the page may be opened")
    cert_file: File | None = Field(default=None, description="A certificate, to serve HTTPS")
    key_file: File | None = Field(default=None, description="The certificate's key")

    @property
    def url(self) -> str:
        host = self.host
        if host in EVERY_ADDRESS:
            host = next(iter(self.hostnames), "localhost")
        return f"{'https' if self.cert_file else 'http'}://{f'[{host}]' if ':' in host else host}:{self.port}"

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.key_file and not self.cert_file:
            raise ValueError("key_file needs cert_file")
        return self
