import { z } from 'zod';
import { OPERATOR_DEPLOYMENT, OPERATOR_LABELS } from '../kplane';
import type { Deployment } from '../kube/core';
import { contains } from '../kube/object';

export const operatorSchema = z.object({
  namespace: z.string(),
  name: z.string(),
  container: z.string(),
  image: z.string(),
  replicas: z.number(),
});

export type Operator = z.infer<typeof operatorSchema>;

export function isOperator({ metadata }: Deployment): boolean {
  return metadata.name === OPERATOR_DEPLOYMENT || contains(metadata.labels, OPERATOR_LABELS);
}

/** Kubebuilder names it `manager`, and may put a metrics proxy ahead of it. */
function managerOf({ spec }: Deployment): Deployment['spec']['template']['spec']['containers'][number] | undefined {
  const { containers } = spec.template.spec;
  return containers.find((container) => container.name === 'manager') ?? containers[0];
}

export function memoryLimitOf(deployment: Deployment): string | undefined {
  return managerOf(deployment)?.resources?.limits?.memory;
}

export function describeOperator(deployment: Deployment): Operator {
  const { namespace = '', name } = deployment.metadata;
  const { replicas = 1 } = deployment.spec;
  const manager = managerOf(deployment);
  return { namespace, name, container: manager?.name ?? '', image: manager?.image ?? '', replicas };
}
