from typing import Any, Dict


def check_sizes(details: Dict[str, Any], inputs: Dict[str, Any]) -> None:
    """The interpreter would take another size for a fixed one, and may then compute nonsense."""
    for name, detail in details.items():
        wanted, given = detail["shape_signature"].tolist(), list(inputs[name].shape)
        if wanted and (len(wanted) != len(given) or any(one not in (-1, other) for one, other in zip(wanted, given))):
            raise ValueError("The model takes %a as %s, not %s." % (name, wanted, given))
