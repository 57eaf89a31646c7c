"""Calls to the node's standard services."""

from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from std_srvs.srv import Trigger


def call_named_service(client, service_type, name, request):
    service = client.node.create_client(service_type, name)
    client.wait_until(service.service_is_ready, name)
    return client.call_service(request, service)


def set_parameters(client, **values):
    parameters = [Parameter(name, value=value).to_parameter_msg() for name, value in values.items()]
    request = SetParameters.Request(parameters=parameters)
    return call_named_service(client, SetParameters, "vg3d/set_parameters", request).results


def reset_map(client):
    return call_named_service(client, Trigger, "vg3d/reset", Trigger.Request())
