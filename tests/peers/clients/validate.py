"""Holds request bodies to the SDK's models: [{method, path, body}] in, a list of problems for each out."""

import datetime
import enum
import fnmatch
import json
import re
import sys
import typing
from dataclasses import dataclass

from azure.mgmt.authorization.v2022_04_01 import models as authorization
from azure.mgmt.containerregistry import models as registry
from azure.mgmt.containerservice import models as aks
from azure.mgmt.msi.v2024_11_30 import models as msi
from azure.mgmt.network import models as network
from azure.mgmt.resource.resources import models as resources
from kiota_serialization_json.json_parse_node import JsonParseNode
from msgraph.generated.applications.item.add_password.add_password_post_request_body import AddPasswordPostRequestBody
from msgraph.generated.applications.item.remove_password.remove_password_post_request_body import (
    RemovePasswordPostRequestBody,
)
from msgraph.generated.models.application import Application
from msgraph.generated.models.service_principal import ServicePrincipal

# The first match wins, so extensions and children come before what they hang on.
MODELS = {
    "PUT */roleassignments/*": authorization.RoleAssignmentCreateParameters,
    "PATCH */microsoft.resources/tags/default": resources.TagsPatchResource,
    "PUT */agentpools/*": aks.AgentPool,
    "PUT */maintenanceconfigurations/*": aks.MaintenanceConfiguration,
    "POST */resetserviceprincipalprofile": aks.ManagedClusterServicePrincipalProfile,
    "PUT */managedclusters/*": aks.ManagedCluster,
    "PATCH */managedclusters/*": aks.TagsObject,
    "PUT */subnets/*": network.Subnet,
    "PUT */virtualnetworkpeerings/*": network.VirtualNetworkPeering,
    "PUT */virtualnetworks/*": network.VirtualNetwork,
    "PATCH */virtualnetworks/*": network.TagsObject,
    "PUT */federatedidentitycredentials/*": msi.FederatedIdentityCredential,
    "PUT */userassignedidentities/*": msi.Identity,
    "PATCH */userassignedidentities/*": msi.IdentityUpdate,
    "PUT */registries/*": registry.Registry,
    "PATCH */registries/*": registry.RegistryUpdateParameters,
    "* */providers/*": None,
    "PUT */resourcegroups/*": resources.ResourceGroup,
    "PATCH */resourcegroups/*": resources.ResourceGroupPatchable,
    "POST */addpassword": AddPasswordPostRequestBody,
    "POST */removepassword": RemovePasswordPostRequestBody,
    "PATCH /v1.0/applications*": Application,
    "PATCH /v1.0/serviceprincipals*": ServicePrincipal,
}
# Azure's replies spell this value otherwise than the SDK does, and clients send it back as they read it.
AZURES_SPELLING = {"nodeIPConfiguration": "NodeIPConfiguration"}


@dataclass
class Field:
    type: object
    read_only: bool = False
    required: bool = False


def fields_of(model):
    """A model's fields by their names on the wire. The SDK has two generations of models."""
    package = sys.modules[model.__module__.rpartition(".")[0]]
    names = vars(sys.modules[model.__module__]) | {"_models": package}
    fields = {}
    if hasattr(model, "_attribute_map"):
        hints = typing.get_type_hints(model.__init__, names)
        for attribute, wire in model._attribute_map.items():
            rules = model._validation.get(attribute, {})
            group, _, name = wire["key"].rpartition(".")
            home = fields.setdefault(group, Field({})).type if group else fields
            home[name] = Field(hints.get(attribute), rules.get("readonly", False), rules.get("required", False))
        return fields
    for attribute, hint in typing.get_type_hints(model, names).items():
        declared = next((vars(base)[attribute] for base in model.__mro__ if attribute in vars(base)), None)
        if hasattr(declared, "_visibility"):
            read_only = declared._visibility == ["read"]
            optional = read_only or type(None) in typing.get_args(hint)
            fields[declared._rest_name_input or attribute] = Field(hint, read_only, not optional)
    return fields


def check_fields(value, fields, path):
    for name, item in value.items():
        if name not in fields:
            yield f"{path}.{name}: unknown"
        elif fields[name].read_only:
            yield f"{path}.{name}: read-only"
        elif item is not None:
            yield from check(item, fields[name].type, f"{path}.{name}")
    yield from (f"{path}.{name}: missing" for name, one in fields.items() if one.required and value.get(name) is None)


def check(value, kind, path):
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin is typing.Union:
        # An enum is declared as "a string, or the enum".
        yield from check(value, [one for one in arguments if one is not type(None)][-1], path)
    elif origin is list and isinstance(value, list):
        for item in value:
            yield from check(item, arguments[0], f"{path}[]")
    elif origin is dict and isinstance(value, dict):
        for name, item in value.items():
            yield from check(item, arguments[1], f"{path}.{name}")
    elif isinstance(kind, enum.EnumType):
        if AZURES_SPELLING.get(str(value), value) not in [member.value for member in kind]:
            yield f"{path}: not in the enum"
    elif isinstance(value, dict) and (isinstance(kind, dict) or hasattr(kind, "as_dict")):
        yield from check_fields(value, kind if isinstance(kind, dict) else fields_of(kind), path)
    elif kind is not typing.Any and not is_scalar(value, kind):
        yield f"{path}: wrong type"


def is_scalar(value, kind):
    if kind in (datetime.date, datetime.datetime):
        try:
            return bool(kind.fromisoformat(value))
        except (TypeError, ValueError):
            return False
    if kind is float:
        return type(value) in (int, float)
    return type(value) is (str if kind is bytes else kind)


def check_graph(value, parsed, path):
    """Graph's models keep a field that they do not know apart, and drop one that they cannot read."""
    for name, item in value.items():
        read = getattr(parsed, re.sub("([A-Z])", r"_\1", name).lower(), None)
        if name not in parsed.get_field_deserializers():
            yield f"{path}.{name}: unknown"
        elif read is None and item is not None:
            yield f"{path}.{name}: wrong type"
        elif isinstance(item, dict):
            yield from check_graph(item, read, f"{path}.{name}")


def problems(request):
    address, body = f"{request['method']} {request['path'].lower()}", request["body"]
    model = next((model for pattern, model in MODELS.items() if fnmatch.fnmatchcase(address, pattern)), None)
    if model is None:
        return ["no model for this address"]
    if hasattr(model, "get_field_deserializers"):
        return list(check_graph(body, JsonParseNode(body).get_object_value(model), model.__name__))
    return list(check(body, model, model.__name__))


json.dump([problems(request) for request in json.load(sys.stdin)], sys.stdout)
