-- Each pump's running hours since its last service, for those that are due.
SELECT pumps.name, SUM(runs.hours) AS hours_since_service
FROM pumps
JOIN runs ON runs.pump_id = pumps.id
WHERE runs.started_at > pumps.serviced_at
GROUP BY pumps.name
HAVING SUM(runs.hours) >= 2000
ORDER BY hours_since_service DESC;
