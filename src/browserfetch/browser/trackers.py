"""Hosts whose scripts and frames never hold a page's text: analytics, adverts, chat and players."""

_TRACKERS = frozenset(
    """
    google-analytics.com analytics.google.com googletagmanager.com googlesyndication.com
    googleadservices.com googletagservices.com doubleclick.net connect.facebook.net
    static.hotjar.com script.hotjar.com clarity.ms bat.bing.com cdn.segment.com api.segment.io
    cdn.mxpnl.com api-js.mixpanel.com cdn.amplitude.com api2.amplitude.com heapanalytics.com
    edge.fullstory.com i.posthog.com cloudflareinsights.com js-agent.newrelic.com nr-data.net
    ingest.sentry.io widget.intercom.io js.driftt.com hs-analytics.net hs-scripts.com
    snap.licdn.com ads-twitter.com analytics.tiktok.com scorecardresearch.com quantserve.com
    amazon-adsystem.com adnxs.com criteo.net cdn.taboola.com widgets.outbrain.com
    srv.carbonads.net cdn.carbonads.com media.ethicalads.io mc.yandex.ru hm.baidu.com
    """.split()  # noqa: SIM905
)
_PLAYERS = frozenset(
    ["youtube.com", "youtube-nocookie.com", "player.vimeo.com", "fast.wistia.net", "loom.com"]
)


def is_tracker(host: str, requested_host: str) -> bool:
    return host != requested_host and _listed(host, _TRACKERS)


def is_player(host: str) -> bool:
    return _listed(host, _PLAYERS)


def _listed(host: str, domains: frozenset[str]) -> bool:
    labels = host.split(".")
    return any(".".join(labels[start:]) in domains for start in range(len(labels)))
