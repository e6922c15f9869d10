import { setImmediate } from 'node:timers/promises';
import type { ConfigMap } from '@/lib/kube/core';
import { parseSelector } from '@/lib/kube/labels';
import { CONFIG_MAPS } from '@/lib/kube/resources';
import { RECORD_LABEL, recordSelector, STATE_NAMESPACE } from '@/lib/state';
import type { KubeClient } from '../kube/client';

interface ListRequest {
  kinds: string[];
  each(record: ConfigMap): ConfigMap;
  items: ConfigMap[];
  failure?: unknown;
}

/** The kinds of record that a selector asks for, or none if it is not one from `recordSelector`. */
export function recordKindsOf(labelSelector = ''): string[] {
  const [first, ...others] = parseSelector(labelSelector);
  return first?.key === RECORD_LABEL && first.operator === 'In' && others.length === 0 ? (first.values ?? []) : [];
}

/**
 * To list any kind of record, the API server passes over every claim. So lists that are asked for together, as at
 * start, share one pass. It begins after the last was asked for, so it is as fresh as a list of one's own.
 */
export class RecordLists {
  private next: { requests: ListRequest[]; version: Promise<string> } | undefined;

  constructor(private readonly client: KubeClient) {}

  async list(
    kinds: string[],
    { each, signal }: Pick<ListRequest, 'each'> & { signal: AbortSignal },
  ): Promise<{ items: ConfigMap[]; resourceVersion: string }> {
    const request: ListRequest = { kinds, each, items: [] };
    if (!this.next) {
      const requests: ListRequest[] = [];
      this.next = { requests, version: setImmediate().then(() => this.fetch(requests, signal)) };
    }
    this.next.requests.push(request);
    const resourceVersion = await this.next.version;
    if (request.failure) throw request.failure;
    return { items: request.items, resourceVersion };
  }

  private async fetch(requests: ListRequest[], signal: AbortSignal): Promise<string> {
    this.next = undefined;
    const labelSelector = recordSelector(...requests.flatMap(({ kinds }) => kinds.map((record) => ({ record }))));
    const each = (record: ConfigMap): ConfigMap => {
      for (const request of requests.filter(({ kinds }) =>
        kinds.includes(record.metadata.labels?.[RECORD_LABEL] ?? ''),
      )) {
        try {
          request.items.push(request.each(record));
        } catch (error) {
          request.failure = error;
        }
      }
      // The client's own list is not used, and must not keep every record whole.
      return { metadata: { name: '' } };
    };
    const selection = { namespace: STATE_NAMESPACE, labelSelector };
    return (await this.client.list(CONFIG_MAPS, selection, { each, signal })).resourceVersion;
  }
}
