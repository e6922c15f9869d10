import type { CustomResourceDefinition } from '../kube/core';
import { addonSchema } from '../schemas/addon';
import { BLUEPRINT_SCHEMAS } from '../schemas/blueprint';
import { buildCrd, column, REVISION_ANNOTATION, structuralSchema } from '../schemas/crd';
import { ADDONS, BLUEPRINTS, CLUSTER_BLUEPRINTS } from '../schemas/kinds';
import { ORGANISATIONS, organisationSchema } from '../tenants/organisation';

/** Raised with every change to Planedeck's own CRDs. It is how an older release knows to leave them alone. */
const REVISION = 6;

/** Planedeck's own CRDs. Each of the blueprints' lacks the fields that are marked for the other's scope. */
export function ownCrds(): CustomResourceDefinition[] {
  const annotations = {
    [REVISION_ANNOTATION]: String(REVISION),
    // Unlike Helm, Argo CD deletes a chart's CRDs, and every blueprint would go with them.
    'argocd.argoproj.io/sync-options': 'Prune=false,Delete=false',
  };
  const columns = [column('Description', '.spec.description')];
  return [
    buildCrd(BLUEPRINTS, 'Namespaced', structuralSchema(BLUEPRINT_SCHEMAS.Namespaced), columns),
    buildCrd(CLUSTER_BLUEPRINTS, 'Cluster', structuralSchema(BLUEPRINT_SCHEMAS.Cluster), columns),
    buildCrd(ORGANISATIONS, 'Cluster', structuralSchema(organisationSchema), [
      column('Quota', '.spec.quota'),
      column('Ready', '.status.conditions[?(@.type=="Ready")].status'),
      column('Message', '.status.conditions[?(@.type=="Ready")].message'),
    ]),
    buildCrd(ADDONS, 'Cluster', structuralSchema(addonSchema), [
      column('Phase', '.status.phase'),
      column('Message', '.status.message'),
    ]),
  ].map((crd) => ({ ...crd, metadata: { ...crd.metadata, annotations } }));
}
