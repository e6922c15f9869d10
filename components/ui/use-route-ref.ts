import { useParams } from 'next/navigation';
import { NO_NAMESPACE } from '@/lib/paths';
import type { Ref } from '@/lib/kube/object';

/** The object that this page's `[namespace]/[name]` names. */
export function useRouteRef(): Required<Ref> {
  const { namespace, name } = useParams<Required<Ref>>();
  return { namespace: namespace === NO_NAMESPACE ? '' : decodeURIComponent(namespace), name: decodeURIComponent(name) };
}
