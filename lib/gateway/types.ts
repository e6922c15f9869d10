import type { LabelRequirement, Labels } from '../kube/labels';
import type { KubeObject } from '../kube/object';

export interface ParentRef {
  group?: string;
  kind?: string;
  namespace?: string;
  name: string;
  sectionName?: string;
  port?: number;
}

export interface BackendRef {
  group?: string;
  kind?: string;
  namespace?: string;
  name: string;
  port?: number;
  weight?: number;
}

export interface RouteRule {
  matches?: { path?: { type?: string; value?: string } }[];
  filters?: { type: string; urlRewrite?: { path?: { type: string; replacePrefixMatch?: string } } }[];
  backendRefs?: BackendRef[];
}

export interface HttpRoute extends KubeObject {
  spec: { parentRefs?: ParentRef[]; hostnames?: string[]; rules?: RouteRule[] };
}

export interface ReferenceGrant extends KubeObject {
  spec: {
    from: { group: string; kind: string; namespace: string }[];
    to: { group: string; kind: string; name?: string }[];
  };
}

export interface Listener {
  name: string;
  protocol: string;
  port: number;
  hostname?: string;
  allowedRoutes?: {
    namespaces?: { from?: string; selector?: { matchLabels?: Labels; matchExpressions?: LabelRequirement[] } };
  };
}

export interface Gateway extends KubeObject {
  spec: { gatewayClassName: string; listeners: Listener[] };
}
