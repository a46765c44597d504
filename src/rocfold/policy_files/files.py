"""Policy files: JSON that is readable, exact to the last bit, and never code."""

import json
from dataclasses import replace
from typing import NoReturn

from rocfold.core.aliases import PathLike
from rocfold.core.errors import InputError
from rocfold.families.registry import load_system_policy
from rocfold.fusion.registry import load_fused_policy
from rocfold.policies.base import FORMAT, Policy
from rocfold.policies.mixture import MixturePolicy
from rocfold.storage.atomic import as_path, replacing
from rocfold.storage.json_fields import Fields

MAX_POLICY_BYTES = 256 * 2**20


def save_policy(policy: Policy, path: PathLike) -> None:
    text = json.dumps(policy.to_dict(), indent=2, ensure_ascii=False, allow_nan=False)
    with replacing(path) as draft:
        draft.write_text(text + "\n", encoding="utf-8")


def load_policy(path: PathLike) -> Policy:
    """Read a policy that `policy.save` or `--save` wrote."""
    path = as_path(path)
    try:
        if path.stat().st_size > MAX_POLICY_BYTES:
            raise InputError(f"it is over the limit of {MAX_POLICY_BYTES >> 20} MiB")
        text = path.read_text(encoding="utf-8-sig")
        fields = Fields(json.loads(text, parse_constant=_refuse_constant))
        # What cannot be saved again, such as half a character or 1e999, is damage too.
        json.dumps(fields.document, ensure_ascii=False, allow_nan=False).encode()
        version = fields.get("format", int)
        if version <= FORMAT:
            return policy_from_fields(fields)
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


def policy_from_fields(fields: Fields) -> Policy:
    fields.code("format", (FORMAT,))
    mixture = fields.get("kind", str) == MixturePolicy.kind
    policy = MixturePolicy._load(fields, _load_one) if mixture else _load_one(fields)
    return replace(policy, tuned_for=fields.optional("tuned_for", dict))


def _load_one(fields: Fields) -> Policy:
    fused = fields.get("kind", str) == "fusion"
    return load_fused_policy(fields) if fused else load_system_policy(fields)


def _refuse_constant(name: str) -> NoReturn:
    raise InputError(f"{name} is not allowed in JSON")
