import { parse } from 'yaml';
import { z } from 'zod';
import type { SharedUrls } from '@/lib/endpoints/managed';
import { orUndefined } from '@/lib/errors';
import {
  DEFAULT_INGRESS_PORT,
  DEFAULT_PREFIX,
  DEFAULT_SHARED_API_URL,
  INGRESS_CONFIG,
  KPLANE_NAMESPACE,
  OPERATOR_CONFIG,
} from '@/lib/kplane';
import type { ConfigMap } from '@/lib/kube/core';
import { CONFIG_MAPS } from '@/lib/kube/resources';
import { Store } from '@/lib/kube/store';
import { AS_KUBECTL } from '@/lib/kube/yaml-scalars';
import { Listeners } from '@/lib/listeners';
import type { OperatorEtcd } from '@/lib/status/shared-server';
import type { ClusterConfig } from './config';
import type { Watches } from './watches';

export type SettingFlags = Pick<ClusterConfig, 'namespacePrefix' | 'sharedApiUrl' | 'externalApiUrl'>;

/** How kplane is installed: what the flags say, else its own ConfigMaps, else what its CLI would have done. */
export class InstallSettings {
  readonly changes = new Listeners();
  private readonly operatorConfig: () => string | undefined;
  private readonly ingressPort: () => string | undefined;

  constructor(
    watches: Watches,
    private readonly flags: SettingFlags,
  ) {
    const follow = ({ name, key }: { name: string; key: string }, feature: string): (() => string | undefined) => {
      const store = new Store<ConfigMap>();
      store.subscribe(() => this.changes.emit());
      watches.add(CONFIG_MAPS, store, { feature, namespace: KPLANE_NAMESPACE, fieldSelector: `metadata.name=${name}` });
      return () => store.get({ namespace: KPLANE_NAMESPACE, name })?.data?.[key];
    };
    this.operatorConfig = follow(OPERATOR_CONFIG, "Reading the operator's namespace prefix");
    this.ingressPort = follow(INGRESS_CONFIG, "Reading kplane's ingress port");
  }

  get prefix(): string {
    return this.flags.namespacePrefix ?? (configuredPrefix(this.operatorConfig() ?? '') || DEFAULT_PREFIX);
  }

  get urls(): SharedUrls {
    return {
      internal: this.flags.sharedApiUrl ?? DEFAULT_SHARED_API_URL,
      external: this.flags.externalApiUrl ?? `https://127.0.0.1:${this.port ?? DEFAULT_INGRESS_PORT}`,
    };
  }

  /** The kplane CLI has recorded where its Ingress listens. */
  get hasIngressPort(): boolean {
    return this.port !== undefined;
  }

  /** Where the operator erases data. Undefined without its ConfigMap. */
  get etcd(): OperatorEtcd | undefined {
    return readOperatorConfig(this.operatorConfig() ?? '');
  }

  private get port(): string | undefined {
    return /^\s*(\d{1,5})\s*$/.exec(this.ingressPort() ?? '')?.[1];
  }
}

const operatorConfig = z
  .object({
    managementNamespacePrefix: z.string(),
    etcdEndpoints: z.array(z.string()).nullable(),
    etcdPrefix: z.string().nullable(),
  })
  .partial();

function readOperatorConfig(text: string): z.infer<typeof operatorConfig> | undefined {
  return orUndefined(() => operatorConfig.parse(parse(text, { ...AS_KUBECTL, logLevel: 'error' })));
}

export function configuredPrefix(text: string): string | undefined {
  return readOperatorConfig(text)?.managementNamespacePrefix;
}
