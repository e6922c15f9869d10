import type { ReactNode } from 'react';
import { ErrorState, Loading } from '../ui/states';
import type { Look } from './use-inside';

export function Seen<Data>({ look, children }: { look: Look<Data>; children(data: Data): ReactNode }): ReactNode {
  if (look.data !== undefined) return children(look.data);
  return look.error ? <ErrorState error={look.error} retry={look.retry} /> : <Loading />;
}
