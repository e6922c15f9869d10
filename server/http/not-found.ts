import { AppError } from '@/lib/errors';
import { operation } from './operation';

export const noSuchRoute = operation({
  run: async () => {
    throw new AppError('NotFound', 'The API has no such route.');
  },
});
