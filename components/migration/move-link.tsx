import { ArrowRightLeft } from 'lucide-react';
import { useRouter } from 'next/navigation';
import type { ReactNode } from 'react';
import type { Ref } from '@/lib/kube/object';
import { withQuery } from '../api/client';
import { Button } from '../ui/button';
import { useWriteDenial } from './queries';

export function MoveLink({ namespace, name }: Ref): ReactNode {
  const router = useRouter();
  const denied = useWriteDenial();
  if (!namespace) return null;
  return (
    <Button denied={denied} onClick={() => router.push(withQuery('/migrations/move', { from: namespace, name }))}>
      <ArrowRightLeft /> Move
    </Button>
  );
}
