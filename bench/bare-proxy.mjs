import { createServer, request } from "node:http";

// The least that a proxy can do: it pipes bytes both ways.
const server = createServer((incoming, outgoing) => {
  const { method, headers, url } = incoming;
  const relay = (reply) => reply.pipe(outgoing.writeHead(reply.statusCode, reply.headers));
  incoming.pipe(request(process.argv[2] + url, { method, headers }, relay));
});
server.listen(0, "127.0.0.1", () => console.log(`http://127.0.0.1:${server.address().port}`));
