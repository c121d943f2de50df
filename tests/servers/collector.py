"""An OTLP collector on loopback, which decodes the protobuf that it is sent."""

from dataclasses import dataclass

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from servers.base import Response, Server


@dataclass
class Received:
    trace: bytes
    id: bytes
    parent: bytes
    name: str
    began: int
    ended: int
    error: str
    attributes: dict


class CollectorServer(Server):
    def answer(self, request):
        if not request.path.endswith("/v1/traces"):
            return self.error(404, "No such path")
        if request.headers.get("Content-Type") != "application/x-protobuf":
            return self.error(415, "Not protobuf")
        return Response(headers={"Content-Type": "application/x-protobuf"})

    @property
    def spans(self):
        """Of every request, whatever was answered."""
        return [
            _received(span)
            for request in self.requests
            for resource in ExportTraceServiceRequest.FromString(request.body).resource_spans
            for scope in resource.scope_spans
            for span in scope.spans
        ]

    @property
    def roots(self):
        return [span for span in self.spans if not span.parent]

    def named(self, name):
        return [span for span in self.spans if span.name == name]


def _received(span):
    return Received(
        span.trace_id,
        span.span_id,
        span.parent_span_id,
        span.name,
        span.start_time_unix_nano,
        span.end_time_unix_nano,
        span.status.message if span.status.code == span.status.STATUS_CODE_ERROR else "",
        {each.key: getattr(each.value, each.value.WhichOneof("value")) for each in span.attributes},
    )
