import {
  BLUEPRINT_PARAMS,
  blueprintCreate,
  blueprintDetailSchema,
  blueprintListSchema,
  blueprintQuery,
  blueprintReplace,
  blueprintViewSchema,
  lineageReplySchema,
  updateRequest,
} from '../blueprints/api';
import { controlPlaneParams } from '../control-planes/requests';
import { refSchema } from '../kube/api';
import { dryRunQuery, namespaceParams } from '../schemas/fields';
import { written } from '../schemas/replies';
import { CP, type Calls } from './call';

export const BLUEPRINT_CALLS = {
  listBlueprints: {
    route: 'GET /blueprints',
    summary: 'List the blueprints that the caller can see, or those open to a namespace',
    query: blueprintQuery,
    follows: 'control-planes',
    reply: blueprintListSchema,
  },
  createBlueprint: {
    route: 'POST /namespaces/{namespace}/blueprints',
    summary: 'Create a Blueprint',
    params: namespaceParams,
    body: blueprintCreate('Namespaced'),
    query: dryRunQuery,
    status: 201,
    reply: written(blueprintViewSchema),
  },
  getBlueprint: {
    route: 'GET /namespaces/{namespace}/blueprints/{name}',
    summary: 'Get a Blueprint',
    params: BLUEPRINT_PARAMS.Namespaced,
    follows: 'control-planes',
    reply: blueprintDetailSchema,
  },
  replaceBlueprint: {
    route: 'PUT /namespaces/{namespace}/blueprints/{name}',
    summary: "Replace a Blueprint's spec",
    params: BLUEPRINT_PARAMS.Namespaced,
    body: blueprintReplace('Namespaced'),
    query: dryRunQuery,
    reply: written(blueprintViewSchema),
  },
  deleteBlueprint: {
    route: 'DELETE /namespaces/{namespace}/blueprints/{name}',
    summary: 'Delete a Blueprint that is not in use',
    params: BLUEPRINT_PARAMS.Namespaced,
    reply: refSchema,
  },
  createClusterBlueprint: {
    route: 'POST /cluster-blueprints',
    summary: 'Create a ClusterBlueprint',
    body: blueprintCreate('Cluster'),
    query: dryRunQuery,
    status: 201,
    reply: written(blueprintViewSchema),
  },
  getClusterBlueprint: {
    route: 'GET /cluster-blueprints/{name}',
    summary: 'Get a ClusterBlueprint',
    params: BLUEPRINT_PARAMS.Cluster,
    follows: 'control-planes',
    reply: blueprintDetailSchema,
  },
  replaceClusterBlueprint: {
    route: 'PUT /cluster-blueprints/{name}',
    summary: "Replace a ClusterBlueprint's spec",
    params: BLUEPRINT_PARAMS.Cluster,
    body: blueprintReplace('Cluster'),
    query: dryRunQuery,
    reply: written(blueprintViewSchema),
  },
  deleteClusterBlueprint: {
    route: 'DELETE /cluster-blueprints/{name}',
    summary: 'Delete a ClusterBlueprint that is not in use',
    params: BLUEPRINT_PARAMS.Cluster,
    reply: refSchema,
  },
  getLineage: {
    route: `GET ${CP}/{name}/blueprint`,
    summary: 'Compare a control plane with its blueprint',
    params: controlPlaneParams,
    follows: 'control-plane',
    reply: lineageReplySchema,
  },
  updateFromBlueprint: {
    route: `POST ${CP}/{name}/blueprint`,
    summary: 'Update a control plane from its blueprint',
    params: controlPlaneParams,
    body: updateRequest,
    reply: lineageReplySchema,
  },
  detachFromBlueprint: {
    route: `DELETE ${CP}/{name}/blueprint`,
    summary: 'Detach a control plane from its blueprint',
    params: controlPlaneParams,
    reply: lineageReplySchema,
  },
} as const satisfies Calls;
