import type { ObjectTable } from '@/lib/explore/api';
import { readTable } from '@/lib/explore/table';
import { isEventType } from '@/lib/explore/types';
import { resourcePath, type Resource } from '@/lib/kube/resources';
import type { KubeClient } from '../kube/client';

export const AS_TABLE = 'application/json;as=Table;g=meta.k8s.io;v=v1,application/json';

interface Page {
  namespace?: string;
  limit: number;
  cursor?: string;
  /** Leaves out each row's metadata, and with it the namespace. */
  cellsOnly?: boolean;
}

export async function listTable(
  client: KubeClient,
  type: Resource,
  { namespace, limit, cursor, cellsOnly }: Page,
): Promise<ObjectTable> {
  // Only the whole Event says whether it is about a Secret.
  const includeObject = isEventType(type) ? 'Object' : cellsOnly ? 'None' : 'Metadata';
  const query = { limit, continue: cursor, includeObject };
  const path = resourcePath(type, { namespace });
  return readTable(type, await client.request({ method: 'GET', path, query, accept: AS_TABLE, exact: !cellsOnly }));
}
