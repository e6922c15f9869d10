import type { JobSummary } from './api';

/* For the pages and the CLI, so it loads no schema. */

export function subjectOf({ namespace, controlPlane, clusterPath }: JobSummary): string {
  return controlPlane ? `${namespace}/${controlPlane}` : (clusterPath ?? 'One or more control planes');
}
