export { listEvents as GET } from '@/server/control-planes/events';
