import type { UseQueryResult } from '@tanstack/react-query';
import type { BlueprintDetail } from '@/lib/blueprints/api';
import type { Ref } from '@/lib/kube/object';
import { useCall } from '../api/client';

export const BLUEPRINTS_TRAIL = [{ name: 'Blueprints', href: '/blueprints' }];

/** A ClusterBlueprint is the one without a namespace. */
export function routesOf({ namespace }: Ref): '/namespaces/{namespace}/blueprints' | '/cluster-blueprints' {
  return namespace ? '/namespaces/{namespace}/blueprints' : '/cluster-blueprints';
}

export function useBlueprint(params: Ref): UseQueryResult<BlueprintDetail> {
  // A form must never start from an earlier visit's copy.
  return useCall(`GET ${routesOf(params)}/{name}`, { params }, { gcTime: 0, refetchOnMount: 'always' });
}
