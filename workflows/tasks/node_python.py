"""Which Python the nodes run."""

from workflows import config
from workflows.cluster.model import Cluster
from workflows.engines.submit import NodePython


def node_python(cluster: Cluster) -> NodePython:
    return NodePython(
        config.cluster().python or cluster.yarn.settings.get("hadooplab.python", "python3")
    )
