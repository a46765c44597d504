"""Policy files: JSON that is readable, exact to the last bit, and never code."""

import json
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import NoReturn

from rocfold.core.aliases import PathLike
from rocfold.core.errors import InputError
from rocfold.detectors.applying import DetectionPolicy
from rocfold.policies.base import FORMAT, BarePolicy, SavedPolicy
from rocfold.policies.public import Policy, public_policy, saved_policy
from rocfold.policy_files.kinds import load_saved_policy, migrated, require_known_kinds
from rocfold.storage.atomic import as_path, check_output, replacing
from rocfold.storage.json_fields import Document, Fields

MAX_POLICY_BYTES = 256 * 2**20


def save_policy(policy: Policy, path: PathLike, inputs: Iterable[PathLike]) -> None:
    """Write the policy as JSON, unless `path` is one of the `inputs`."""
    check_output(path, inputs)
    require_known_kinds(saved_policy(policy))
    text = policy_text(policy)
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")


def policy_text(policy: Policy) -> str:
    """Return the content of the policy's file."""
    return json.dumps(policy.to_dict(), indent=2, ensure_ascii=False, allow_nan=False) + "\n"


def load_policy(path: PathLike) -> Policy:
    """Return the policy in a file that `Policy.save` or the option `--save` wrote.

    Loading runs no code from the file, and a file from any earlier release still opens.

    Parameters
    ----------
    path
        The policy's JSON file.

    Returns
    -------
    Policy
        The policy, which decides just as the saved one did.

    Raises
    ------
    InputError
        If the file cannot be read, is damaged, is no policy, or has a format that needs a later
        version of rocfold.

    Examples
    --------
    >>> import rocfold as rf
    >>> rf.family([0, 0, 1, 1], [0.1, 0.3, 0.7, 0.9]).best().policy.save("policy.json")
    >>> rf.load_policy("policy.json").predict([0.2, 0.8])
    array([0, 1])
    """
    path = as_path(path)
    try:
        fields = _read_document(path)
        version = fields.get("format", int)
        if version <= FORMAT:
            fields = migrated(fields)
            policy = _published(load_saved_policy(fields), fields.optional("tuned_for", dict))
            return replace(policy, _loaded_from=(path.absolute(),))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        cause = str(error).rstrip(".")
        raise InputError(
            f"{path} is not a rocfold policy, or is damaged: {cause}. Save the policy again."
        ) from None
    raise InputError(
        f"{path} is a policy of format {version}, but this rocfold reads format {FORMAT}. "
        "Upgrade rocfold."
    )


def _published(saved: SavedPolicy, tuned_for: Document | None) -> Policy:
    if isinstance(saved, BarePolicy):
        return public_policy(saved, tuned_for)
    return DetectionPolicy(saved, tuned_for=tuned_for)


def _read_document(path: Path) -> Fields:
    if path.stat().st_size > MAX_POLICY_BYTES:
        raise InputError(f"it is over the limit of {MAX_POLICY_BYTES >> 20} MiB")
    text = path.read_text(encoding="utf-8-sig")
    fields = Fields(json.loads(text, parse_constant=_refuse_constant))
    # What cannot be saved again, such as half a character or 1e999, is damage too.
    json.dumps(fields.document, ensure_ascii=False, allow_nan=False).encode()
    return fields


def _refuse_constant(name: str) -> NoReturn:
    raise InputError(f"{name} is not allowed in JSON")
