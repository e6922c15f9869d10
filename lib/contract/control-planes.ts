import { z } from 'zod';
import {
  controlPlaneDetailSchema,
  kubeconfigInfoSchema,
  namePreviewSchema,
  registrationViewSchema,
} from '../control-planes/api';
import {
  controlPlaneParams,
  createQuery,
  createRequest,
  deleteQuery,
  editRequest,
  kubeconfigQuery,
  previewRequest,
  registrationCreate,
  registrationEdit,
  registrationParams,
} from '../control-planes/requests';
import { broughtBackSchema, deletedPageSchema, deletedQuery } from '../deleted/api';
import { rotationSchema } from '../explore/api';
import { fleetResponseSchema, fleetRowSchema, fleetFilter, fleetQuery } from '../fleet/api';
import { eventViewSchema, refSchema } from '../kube/api';
import { namedObject } from '../named-object';
import { planned, planQuery, planSchema } from '../plan/api';
import { dnsLabel, dryRunQuery, namespaceParams } from '../schemas/fields';
import { deletionPolicy } from '../schemas/kplane';
import { listOf, written } from '../schemas/replies';
import { call, CP, type Calls } from './call';

const plannedDetail = planned(controlPlaneDetailSchema);

export const CONTROL_PLANE_CALLS = {
  listControlPlanes: call('GET /control-planes', 'List control planes', {
    query: fleetQuery,
    follows: 'control-planes',
    reply: fleetResponseSchema,
  }),
  exportControlPlanes: call('GET /control-planes.csv', 'Export the filtered list as CSV', {
    query: fleetFilter,
    lane: 'file',
    produces: 'text/csv',
  }),
  listControlPlanesIn: call(`GET ${CP}`, "List a namespace's control planes", {
    params: namespaceParams,
    query: fleetQuery,
    follows: 'control-planes',
    reply: fleetResponseSchema,
  }),
  previewNames: call('POST /name-previews', 'Preview generated names and collisions', {
    body: previewRequest,
    follows: 'control-planes',
    reply: namePreviewSchema,
  }),
  createControlPlane: call(`POST ${CP}`, 'Create a control plane', {
    params: namespaceParams,
    body: createRequest,
    query: createQuery,
    status: 201,
    reply: planned(fleetRowSchema),
  }),
  getControlPlane: call(`GET ${CP}/{name}`, 'Get a control plane', {
    params: controlPlaneParams,
    follows: 'control-plane',
    reply: controlPlaneDetailSchema,
  }),
  editControlPlane: call(`PATCH ${CP}/{name}`, 'Edit a control plane', {
    params: controlPlaneParams,
    body: editRequest,
    query: planQuery,
    reply: planned(written(controlPlaneDetailSchema)),
  }),
  deleteControlPlane: call(`DELETE ${CP}/{name}`, 'Delete a control plane', {
    params: controlPlaneParams,
    query: deleteQuery,
    reply: namedObject('DeletedControlPlane', {
      ...refSchema.shape,
      clusterPath: z.string(),
      deletionPolicy,
      plan: planSchema,
    }),
  }),
  protectControlPlane: call(`PUT ${CP}/{name}/protection`, 'Protect a control plane from deletion', {
    params: controlPlaneParams,
    query: planQuery,
    reply: plannedDetail,
  }),
  unprotectControlPlane: call(`DELETE ${CP}/{name}/protection`, "Lift a control plane's protection", {
    params: controlPlaneParams,
    query: planQuery,
    reply: plannedDetail,
  }),
  listDeleted: call('GET /deleted-control-planes', 'List recently deleted control planes', {
    query: deletedQuery,
    follows: 'control-planes',
    reply: deletedPageSchema,
  }),
  bringBack: call(
    'POST /namespaces/{namespace}/deleted-control-planes/{id}/bring-back',
    'Bring a retained control plane back',
    {
      params: namespaceParams.extend({ id: dnsLabel }),
      status: 201,
      reply: broughtBackSchema,
    },
  ),
  listEvents: call(`GET ${CP}/{name}/events`, "List a control plane's events", {
    params: controlPlaneParams,
    follows: 'control-plane',
    reply: listOf('EventList', eventViewSchema),
  }),
  downloadKubeconfig: call(
    `GET ${CP}/{name}/kubeconfig`,
    'Download a kubeconfig, which for a member is personal by default',
    {
      params: controlPlaneParams,
      query: kubeconfigQuery,
      produces: 'application/yaml',
    },
  ),
  describeKubeconfig: call(`GET ${CP}/{name}/kubeconfig/info`, "A kubeconfig's context, server and expiry", {
    params: controlPlaneParams,
    query: kubeconfigQuery,
    follows: 'control-plane',
    reply: kubeconfigInfoSchema,
  }),
  rotateCredentials: call(`POST ${CP}/{name}/rotate`, "Rotate a control plane's credentials", {
    params: controlPlaneParams,
    query: planQuery,
    reply: planned(rotationSchema),
  }),
  listRegistrations: call(`GET ${CP}/{name}/registrations`, 'List Registrations', {
    params: controlPlaneParams,
    follows: 'control-plane',
    reply: listOf('RegistrationList', registrationViewSchema),
  }),
  createRegistration: call(`POST ${CP}/{name}/registrations`, 'Create a Registration', {
    params: controlPlaneParams,
    body: registrationCreate,
    query: dryRunQuery,
    status: 201,
    reply: written(registrationViewSchema),
  }),
  editRegistration: call(`PATCH ${CP}/{name}/registrations/{registration}`, 'Edit a Registration', {
    params: registrationParams,
    body: registrationEdit,
    query: dryRunQuery,
    reply: written(registrationViewSchema),
  }),
  deleteRegistration: call(`DELETE ${CP}/{name}/registrations/{registration}`, 'Delete a Registration', {
    params: registrationParams,
    reply: refSchema,
  }),
} satisfies Calls;
