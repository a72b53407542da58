"""Whether a vendor's PlatformIO platform is installed, or could be downloaded."""
# mypy: disable-error-code="import-untyped"

from pathlib import Path

from dfdt.build.targets import Target

PROBE_SECONDS = 10  # as long as PlatformIO waits to connect


def own_core(target: Target) -> Path | None:
    return Path(target.own_core).expanduser() if target.own_core else None


def is_installed(platform: str, target: Target) -> bool:
    from platformio.package.manager.platform import PlatformPackageManager

    core = own_core(target)
    manager = PlatformPackageManager(str(core / "platforms") if core else None)
    return manager.get_package(platform) is not None


def is_out_of_reach(platform: str) -> bool:
    """PlatformIO itself takes a minute to give up on a download."""
    from platformio import __registry_mirror_hosts__

    if platform.startswith("http"):
        return cannot_connect(platform)
    is_in_registry = ":" not in platform and not Path(platform).exists()
    mirrors = (f"https://api.{host}" for host in __registry_mirror_hosts__)
    return is_in_registry and all(map(cannot_connect, mirrors))


def cannot_connect(url: str) -> bool:
    """Only a sure failure counts. PlatformIO retries a slow or busy server, and has a setting of
    its own for certificates."""
    import requests

    try:
        requests.head(url, timeout=PROBE_SECONDS)
    except requests.RequestException as error:
        is_unsure = isinstance(error, requests.Timeout | requests.exceptions.SSLError)
        return isinstance(error, requests.ConnectionError) and not is_unsure
    return False
