import type { CustomResourceDefinition } from '@/lib/kube/core';
import type { KubeObject } from '@/lib/kube/object';
import type { Resource } from '@/lib/kube/resources';
import type { KubeClient } from '../../kube/client';
import type { VirtualClusters } from '../virtual-clusters';

export interface Seeding {
  /** Creates an object unless it is there, so that a seeding that was interrupted can run again. */
  add<T extends KubeObject>(resource: Resource<T>, object: T): Promise<void>;
  client: KubeClient;
  clusters: VirtualClusters;
  routerUrl: string;
}

/** What a new sandbox starts with, beyond the user `platform-admin` and the class `starter`. */
export interface Scenario {
  crds: CustomResourceDefinition[];
  /** Descriptions by user name. */
  users: Record<string, string>;
  /** Those of them who may make an organisation of their own. */
  newcomers?: string[];
  seed(seeding: Seeding): Promise<void>;
}
