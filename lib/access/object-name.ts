import { orUndefined } from '../errors';

const PROTOBUF_MAGIC = 'k8s\0';

/** The name in an API server's JSON or protobuf answer. A create's URL does not hold it. */
export function objectNameIn(body: Uint8Array): string | undefined {
  const text = (bytes: Uint8Array): string => new TextDecoder().decode(bytes);
  return orUndefined(() => {
    if (text(body.subarray(0, 4)) !== PROTOBUF_MAGIC) {
      const name = (JSON.parse(text(body)) as { metadata?: { name?: unknown } }).metadata?.name;
      return typeof name === 'string' ? name : undefined;
    }
    // The envelope's second field is the object. Its first is the metadata, whose first is the name.
    return text([2, 1, 1].reduce(fieldOf, body.subarray(4))) || undefined;
  });
}

/** Every field up to the wanted one is a length and so many bytes. */
function fieldOf(message: Uint8Array, wanted: number): Uint8Array {
  for (let at = 0; at < message.length;) {
    const number = (message[at++] ?? 0) >> 3;
    let length = 0;
    for (let scale = 1, byte = 0x80; byte & 0x80; scale *= 0x80) length += ((byte = message[at++] ?? 0) & 0x7f) * scale;
    if (number === wanted) return message.subarray(at, at + length);
    at += length;
  }
  return new Uint8Array();
}
