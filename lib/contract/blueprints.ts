import { z } from 'zod';
import {
  BLUEPRINT_PARAMS,
  blueprintCreate,
  blueprintQuery,
  blueprintReplace,
  updateRequest,
  type BlueprintDetail,
  type BlueprintList,
  type BlueprintView,
  type LineageReply,
} from '../blueprints/api';
import { controlPlaneParams } from '../control-planes/requests';
import type { Ref } from '../kube/object';
import { dryRunQuery, namespaceParams } from '../schemas/fields';
import type { Written } from '../schemas/replies';
import { CP, type Calls } from './call';

export const BLUEPRINT_CALLS = {
  listBlueprints: {
    route: 'GET /blueprints',
    summary: 'List the blueprints that the caller can see, or those open to a namespace',
    query: blueprintQuery,
    follows: 'control-planes',
    reply: z.custom<BlueprintList>(),
  },
  createBlueprint: {
    route: 'POST /namespaces/{namespace}/blueprints',
    summary: 'Create a Blueprint',
    params: namespaceParams,
    body: blueprintCreate('Namespaced'),
    query: dryRunQuery,
    status: 201,
    reply: z.custom<Written<BlueprintView>>(),
  },
  getBlueprint: {
    route: 'GET /namespaces/{namespace}/blueprints/{name}',
    summary: 'Get a Blueprint',
    params: BLUEPRINT_PARAMS.Namespaced,
    follows: 'control-planes',
    reply: z.custom<BlueprintDetail>(),
  },
  replaceBlueprint: {
    route: 'PUT /namespaces/{namespace}/blueprints/{name}',
    summary: "Replace a Blueprint's spec",
    params: BLUEPRINT_PARAMS.Namespaced,
    body: blueprintReplace('Namespaced'),
    query: dryRunQuery,
    reply: z.custom<Written<BlueprintView>>(),
  },
  deleteBlueprint: {
    route: 'DELETE /namespaces/{namespace}/blueprints/{name}',
    summary: 'Delete a Blueprint that is not in use',
    params: BLUEPRINT_PARAMS.Namespaced,
    reply: z.custom<Ref>(),
  },
  createClusterBlueprint: {
    route: 'POST /cluster-blueprints',
    summary: 'Create a ClusterBlueprint',
    body: blueprintCreate('Cluster'),
    query: dryRunQuery,
    status: 201,
    reply: z.custom<Written<BlueprintView>>(),
  },
  getClusterBlueprint: {
    route: 'GET /cluster-blueprints/{name}',
    summary: 'Get a ClusterBlueprint',
    params: BLUEPRINT_PARAMS.Cluster,
    follows: 'control-planes',
    reply: z.custom<BlueprintDetail>(),
  },
  replaceClusterBlueprint: {
    route: 'PUT /cluster-blueprints/{name}',
    summary: "Replace a ClusterBlueprint's spec",
    params: BLUEPRINT_PARAMS.Cluster,
    body: blueprintReplace('Cluster'),
    query: dryRunQuery,
    reply: z.custom<Written<BlueprintView>>(),
  },
  deleteClusterBlueprint: {
    route: 'DELETE /cluster-blueprints/{name}',
    summary: 'Delete a ClusterBlueprint that is not in use',
    params: BLUEPRINT_PARAMS.Cluster,
    reply: z.custom<Ref>(),
  },
  getLineage: {
    route: `GET ${CP}/{name}/blueprint`,
    summary: 'Compare a control plane with its blueprint',
    params: controlPlaneParams,
    follows: 'control-plane',
    reply: z.custom<LineageReply>(),
  },
  updateFromBlueprint: {
    route: `POST ${CP}/{name}/blueprint`,
    summary: 'Update a control plane from its blueprint',
    params: controlPlaneParams,
    body: updateRequest,
    reply: z.custom<LineageReply>(),
  },
  detachFromBlueprint: {
    route: `DELETE ${CP}/{name}/blueprint`,
    summary: 'Detach a control plane from its blueprint',
    params: controlPlaneParams,
    reply: z.custom<LineageReply>(),
  },
} as const satisfies Calls;
