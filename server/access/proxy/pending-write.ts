import type { IncomingMessage, ServerResponse } from 'node:http';
import { headersToServer } from '@/lib/access/headers';
import type { ProxyRequest } from '@/lib/access/request';
import { readBytes } from '../../http/body';
import type { Answer, Call } from '../../http/sender';
import type { Upstream } from '../../shared-server/upstreams';
import { MAX_BODY_BYTES, pathIn } from './forward';

/** The JSON of an object can be several times the size that etcd stores. */
const MAX_ANSWER_BYTES = 4 * MAX_BODY_BYTES;

/** A POST, PUT or PATCH that has not been sent on yet. Its body is streamed unless a policy asks for it. */
export class PendingWrite {
  /** What the server answered to a question here, if that was a refusal. The client gets it, and nothing is written. */
  refusal?: Answer;

  constructor(
    private readonly request: IncomingMessage,
    private readonly response: ServerResponse,
    private readonly asked: ProxyRequest,
    private readonly upstream: Upstream,
    /** Turns a failure to reach the server into the client's error. */
    private readonly failure: (error: unknown) => Error,
    public body?: Uint8Array,
  ) {}

  get contentType(): string | undefined {
    return this.request.headers['content-type'];
  }

  /** Reads the whole body, whether or not it declares its length. */
  async read(): Promise<Uint8Array> {
    return (this.body ??= await readBytes(this.request, MAX_BODY_BYTES));
  }

  /** The object that the request names, as it is now. Undefined if there is none, or with a `refusal`. */
  async current(): Promise<object | undefined> {
    const [whole = ''] = this.asked.rest.split('?', 1);
    // A namespace's `finalize` takes the whole object, and cannot be read.
    const path = this.asked.target?.subresource === 'finalize' ? whole.replace(/\/[^/]+$/, '') : whole;
    const answer = await this.send({ method: 'GET', path, headers: {} });
    return answer.statusCode === 404 ? void answer.resume() : this.objectIn(answer);
  }

  /** The object as a dry run of the request leaves it. Undefined with a `refusal`. */
  async outcome(): Promise<object | undefined> {
    const { rest } = this.asked;
    const headers = { 'content-type': this.contentType, 'content-length': String((await this.read()).length) };
    // First, so that nothing in the client's query can swallow it.
    const path = rest.includes('?') ? rest.replace('?', '?dryRun=All&') : `${rest}?dryRun=All`;
    return this.objectIn(await this.send({ method: this.request.method ?? '', path, headers, body: this.body }));
  }

  private async send({ path, headers, ...call }: Call & { headers: IncomingMessage['headers'] }): Promise<Answer> {
    const { address, sender, token } = this.upstream;
    const sent = { ...headers, accept: 'application/json', 'user-agent': this.request.headers['user-agent'] };
    const given = Object.fromEntries(Object.entries(sent).filter(([, value]) => value !== undefined));
    try {
      const whole = { ...call, path: pathIn(address, path), headers: headersToServer(given, token) };
      return await sender.send(whole, this.response);
    } catch (error) {
      throw this.failure(error);
    }
  }

  private async objectIn(answer: Answer): Promise<object | undefined> {
    if ((answer.statusCode ?? 0) >= 300) return void (this.refusal = answer);
    try {
      return JSON.parse(Buffer.from(await readBytes(answer, MAX_ANSWER_BYTES)).toString()) as object;
    } catch (error) {
      throw this.failure(error);
    }
  }
}
