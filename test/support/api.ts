import { checkReply } from './replies';

/** Planedeck's HTTP API as one user. Each call resolves to its status, text and parsed body, which must fit the contract. */
export function apiAs(url: string, token?: string) {
  async function call(method: string, path: string, body?: unknown, headers = {}) {
    const response = await fetch(`${url}/api/v1${path}`, {
      method,
      redirect: 'manual',
      headers: { ...(token && { Authorization: `Bearer ${token}` }), 'Content-Type': 'application/json', ...headers },
      body: body === undefined || typeof body === 'string' ? body : JSON.stringify(body),
    });
    const text = await response.text();
    const isJson = response.headers.get('content-type')?.includes('json');
    const reply = isJson ? JSON.parse(text) : undefined;
    if (isJson) checkReply(method, path, response.status, reply);
    return { status: response.status, headers: response.headers, text, body: reply };
  }

  /** Opens the stream of notices, and collects them. */
  async function notices() {
    const life = new AbortController();
    const response = await fetch(`${url}/api/v1/events`, {
      headers: { Authorization: `Bearer ${token}` },
      signal: life.signal,
    });
    const stream = {
      text: '',
      received: () => [...stream.text.matchAll(/^data: (.*)\n/gm)].map(([, data]) => JSON.parse(data)),
      close: () => life.abort(),
    };
    const collect = new WritableStream({ write: (chunk) => void (stream.text += chunk) });
    response.body
      .pipeThrough(new TextDecoderStream())
      .pipeTo(collect)
      .catch(() => undefined);
    return stream;
  }

  return {
    call,
    notices,
    get: (path: string) => call('GET', path),
    post: (path: string, body: unknown) => call('POST', path, body),
    patch: (path: string, body: unknown) => call('PATCH', path, body),
    delete: (path: string) => call('DELETE', path),
  };
}

export const cp = (namespace: string, name = '') => `/namespaces/${namespace}/control-planes${name && `/${name}`}`;

/** A failure as `[status, code, field]`, for comparing in one line. */
export const refusal = ({ status, body }) => [status, body?.error?.code, body?.error?.field];
