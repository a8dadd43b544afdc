"""The ResourceManager's REST interface."""

from functools import cached_property
from typing import Any, NamedTuple

import requests

from workflows.errors import LabError
from workflows.no_proxy import NoProxySession

_UNFINISHED = ("NEW", "NEW_SAVING", "SUBMITTED", "ACCEPTED", "RUNNING")


class Node(NamedTuple):
    host: str
    memory_mb: int
    cores: int


class Yarn:
    """Where the interface asks for a login, as under Kerberos, its answers are None or empty."""

    def __init__(self, urls: list[str], user: str, site: dict[str, str] | None = None) -> None:
        self.urls = urls  # several if it is highly available
        self.user = user
        self.site = site or {}

    @cached_property
    def settings(self) -> dict[str, str]:
        """The cluster's own configuration, over what this machine's site files say."""
        answer = self._ask("GET", "conf", {"format": "json"}) or {"properties": []}
        return self.site | {each["key"]: each.get("value") or "" for each in answer["properties"]}

    def version(self) -> str:
        answer = self._ask("GET", "ws/v1/cluster/info")
        return str(answer["clusterInfo"]["hadoopVersion"]) if answer else "unknown"

    def nodes(self) -> list[Node] | None:
        """Raises LabError if there is none, since a job would then wait for ever."""
        answer = self._ask("GET", "ws/v1/cluster/nodes")
        if answer is None:
            return None
        known = (answer["nodes"] or {}).get("node") or []
        running = [
            Node(
                node["nodeHostName"],
                node["usedMemoryMB"] + node["availMemoryMB"],
                node["usedVirtualCores"] + node["availableVirtualCores"],
            )
            for node in known
            if node["state"] == "RUNNING"
        ]
        if not running:
            states = (f"{n['nodeHostName']} is {n['state']} {n['healthReport']}" for n in known)
            detail = "; ".join(state.strip() for state in states)
            raise LabError(
                f"YARN has no running NodeManager{detail and f' ({detail})'}, so no job can start: "
                "start the cluster's workers."
            )
        return running

    def kill_tagged(self, tag: str) -> bool:
        """Kill this user's unfinished applications with this tag. False if some may be left.

        The query only shortens the list: a standby ResourceManager's redirect may drop it.
        """
        query = {"applicationTags": tag, "states": ",".join(_UNFINISHED)}
        answer = self._ask("GET", "ws/v1/cluster/apps", query)
        if answer is None:
            return False
        tagged = [
            app
            for app in (answer["apps"] or {}).get("app", [])
            if tag in (app.get("applicationTags") or "").split(",") and app["state"] in _UNFINISHED
        ]
        own = [app["id"] for app in tagged if app.get("user") == self.user]
        kill = {"state": "KILLED"}
        answers = [self._ask("PUT", f"ws/v1/cluster/apps/{id_}/state", body=kill) for id_ in own]
        return None not in answers and len(own) == len(tagged)

    def _ask(
        self, method: str, path: str, query: dict[str, str] | None = None, body: object = None
    ) -> Any:
        with NoProxySession() as session:
            for url in self.urls:
                try:
                    answer = session.request(
                        method,
                        f"{url}/{path}",
                        params={"user.name": self.user, **(query or {})},
                        json=body,
                        headers={"Accept": "application/json"},
                        timeout=(3, 15),
                    )
                    return answer.json() if answer.ok else None
                except requests.JSONDecodeError, requests.exceptions.SSLError:
                    return None
                except requests.RequestException:
                    continue
        raise LabError(
            f"YARN's ResourceManager does not answer at {' or '.join(self.urls)}. Start the "
            "cluster, set `resourcemanager` under [cluster] in luigi.cfg, or use --engine local."
        )
