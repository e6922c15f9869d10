import type { ReactNode } from 'react';
import { Logo } from './logo';
import { ClusterBand } from './own-cluster';

/** For the screens that stand outside the console. */
export function PlainFrame({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <>
      <ClusterBand className="sticky top-0 z-10 h-11 justify-center px-4 text-[0.9375rem]" />
      <div className="mx-auto grid max-w-md grid-cols-1 gap-4 px-4 py-[12vh]">
        <Logo />
        <h1 className="text-xl font-semibold tracking-tight wrap-anywhere">{title}</h1>
        {children}
      </div>
    </>
  );
}
