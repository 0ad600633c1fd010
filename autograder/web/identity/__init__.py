"""The ways in which people sign in. Each is an `IdentityProvider`, and nothing else asks which one was used."""

from __future__ import annotations

from autograder.web.identity.links import PersonalLinks
from autograder.web.identity.provider import IdentityProvider
from autograder.web.identity.proxy_header import ProxyHeader
from autograder.web.services.site import Site


def providers_for(site: Site) -> list[IdentityProvider]:
    """Those that this server uses. The first one that knows a visitor is believed."""
    providers: list[IdentityProvider] = [PersonalLinks(site)]
    if site.settings.hub:
        from autograder.web.identity.jupyterhub import JupyterHubLogin  # which needs an optional extra

        providers.append(JupyterHubLogin(site, site.settings.hub))
    if site.settings.lti:
        from autograder.web.identity.lti import LtiLaunches  # it needs an extra

        providers.append(LtiLaunches(site))
    if site.settings.user_header:
        providers.append(ProxyHeader(site))
    return providers
