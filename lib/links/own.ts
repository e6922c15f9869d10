import type { Colour } from './link';

/** The name and colour of the cluster that this Planedeck manages. */
export interface OwnCluster {
  name: string;
  colour: Colour;
}

/** Next.js shares no modules with the server, which therefore hands it an `OwnCluster` as JSON in this request header. */
export const OWN_CLUSTER_HEADER = 'x-planedeck-own-cluster';
